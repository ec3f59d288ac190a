#include "cc/kernels/unpublished/sliced_input.h"

#include "tensorflow/core/graph/graph_def_builder.h"

namespace tf_sliding {
namespace {

// Finding the tensors takes about as long as pulling this many rows.
constexpr int64_t kFewestRows = 128;

// A newer release might save its position in another way, with no error.
#ifdef TF_SLIDING_UNTESTED_TENSORFLOW
constexpr bool kIsTestedRelease = false;
#else
constexpr bool kIsTestedRelease = true;
#endif

// `with_options` has no iterator of its own.
const data::DatasetBase& WithoutOptions(const data::DatasetBase& dataset) {
  std::vector<const data::DatasetBase*> inputs;
  const bool wraps = dataset.type_string() == "OptionsDataset" &&
                     dataset.InputDatasets(&inputs).ok() && inputs.size() == 1;
  return wraps ? WithoutOptions(*inputs[0]) : dataset;
}

// TensorFlow lends its graph builder only to datasets.
struct GraphAccess : data::DatasetBase {
  using DatasetBase::DatasetGraphDefBuilder;
};

}  // namespace

bool IsPlainSource(const data::DatasetBase& input) {
  const std::string& type = WithoutOptions(input).type_string();
  return type == "TensorSliceDataset" || type == "RangeDataset";
}

std::vector<RowTensor> FindSlicedTensors(const data::DatasetBase& input) {
  const data::DatasetBase& source = WithoutOptions(input);
  if (!kIsTestedRelease || source.type_string() != "TensorSliceDataset" ||
      source.Cardinality({}) < kFewestRows) {
    return {};
  }
  // For a rewrite, a dataset hands over its tensors by reference, in order.
  std::vector<std::pair<std::string, Tensor>> fed;
  data::SerializationContext::Params params;
  params.input_list = &fed;
  params.is_graph_rewrite = true;
  data::SerializationContext ctx(params);
  tensorflow::GraphDefBuilder graph;
  GraphAccess::DatasetGraphDefBuilder builder(&graph);
  tensorflow::Node* node;
  if (!builder.AddInputDataset(&ctx, &source, &node).ok() ||
      fed.size() != source.output_dtypes().size()) {
    return {};
  }
  std::vector<RowTensor> components(fed.size());
  for (size_t i = 0; i < fed.size(); ++i) {
    if (!components[i].SetToChunk(fed[i].second).ok() ||
        components[i].dtype() != source.output_dtypes()[i] ||
        components[i].num_rows() != source.Cardinality({})) {
      return {};
    }
  }
  return components;
}

}  // namespace tf_sliding
