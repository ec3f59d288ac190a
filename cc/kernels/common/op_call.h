#ifndef TF_SLIDING_CC_KERNELS_COMMON_OP_CALL_H_
#define TF_SLIDING_CC_KERNELS_COMMON_OP_CALL_H_

#include <set>
#include <string>
#include <utility>
#include <vector>

#include "cc/kernels/common/common.h"
#include "tensorflow/core/framework/node_def_util.h"
#include "tensorflow/core/framework/op.h"
#include "tensorflow/core/graph/graph.h"

namespace tf_sliding {

// Attributes that have a meaning only in this process.
inline constexpr char kFileSetId[] = "file_set_id";
inline constexpr char kTableId[] = "table_id";

template <typename T>
Status GetAttr(OpKernelContext* ctx, absl::string_view name, T* value) {
  return tensorflow::GetNodeAttr(ctx->op_kernel().def(), name, value);
}

inline Status GetCount(OpKernelContext* ctx, absl::string_view name,
                       int64_t most, int64_t* value) {
  SLIDE_TRY(GetAttr(ctx, name, value));
  if (*value >= 0 && *value <= most) return OkStatus();
  return InvalidArgument(name, " must be from 0 to ", most, ", got ", *value,
                         ".");
}

// Older ops lack some attributes.
template <typename T>
T AttrOrZero(OpKernelContext* ctx, absl::string_view name) {
  T value{};
  tensorflow::TryGetNodeAttr(ctx->op_kernel().def(), name, &value);
  return value;
}

// Checks that the argument `name` holds the index of a component.
inline Status CheckComponent(absl::string_view name, int64_t component,
                             const DataTypeVector& row_dtypes) {
  if (component >= 0 && component < static_cast<int64_t>(row_dtypes.size())) {
    return OkStatus();
  }
  return InvalidArgument(name, " names component ", component,
                         ", but the rows have ", row_dtypes.size(), ".");
}

// Adds a placeholder that a graph rewrite feeds with `value`, by reference.
inline Status AddFedInput(const Tensor& value, data::SerializationContext* ctx,
                          data::GraphDefBuilderWrapper* builder,
                          tensorflow::Node** node) {
  SLIDE_TRY(builder->AddPlaceholder(value, node));
  // The optimiser allocates and zeroes a tensor of each placeholder's shape.
  (*node)->AddAttr("shape", PartialTensorShape());
  ctx->input_list()->emplace_back((*node)->name(), value);
  return OkStatus();
}

// The arguments that a dataset op was called with. A dataset is serialised by
// repeating the call, so no argument can be forgotten.
class OpCall {
 public:
  // Records all inputs but the datasets.
  static Status Record(OpKernelContext* ctx, OpCall* call) {
    SLIDE_TRY(GetAttr(ctx, kOutputTypes, &call->output_dtypes_));
    SLIDE_TRY(GetAttr(ctx, kOutputShapes, &call->output_shapes_));
    const tensorflow::OpKernel& kernel = ctx->op_kernel();
    const tensorflow::OpDef* op;
    SLIDE_TRY(tensorflow::OpRegistry::Global()->LookUpOpDef(
        kernel.type_string(), &op));
    // The graph builder works these out, and counts a list that is left out
    // anew.
    std::set<std::string> derived = {kOutputTypes, kOutputShapes,
                                     data::kMetadata};
    for (const auto& argument : op->input_arg()) {
      Input input{
          !argument.number_attr().empty() || !argument.type_list_attr().empty(),
          argument.type() == tensorflow::DT_VARIANT,
          {}};
      if (input.left_out) derived.insert(argument.number_attr());
      int begin = 0, end = 0;
      SLIDE_TRY(kernel.InputRange(argument.name(), &begin, &end));
      for (int i = begin; i < end && !input.left_out; ++i) {
        input.tensors.push_back(ctx->input(i));
      }
      call->inputs_.push_back(std::move(input));
    }
    for (const auto& attr : op->attr()) {
      const tensorflow::AttrValue* value =
          tensorflow::AttrSlice(kernel.def()).Find(attr.name());
      if (value != nullptr && derived.count(attr.name()) == 0) {
        call->attrs_.emplace_back(attr.name(), *value);
      }
    }
    return OkStatus();
  }

  const DataTypeVector& output_dtypes() const { return output_dtypes_; }
  const std::vector<PartialTensorShape>& output_shapes() const {
    return output_shapes_;
  }

  // The bytes of the recorded inputs.
  int64_t TotalBytes() const {
    int64_t bytes = 0;
    for (const Input& input : inputs_) {
      for (const Tensor& tensor : input.tensors) bytes += tensor.TotalBytes();
    }
    return bytes;
  }

  // Adds the call to a graph, with one entry of `datasets` for each input that
  // was left out.
  Status AddToGraph(const data::DatasetBase* dataset,
                    const std::vector<std::vector<tensorflow::Node*>>& datasets,
                    data::SerializationContext* ctx,
                    data::GraphDefBuilderWrapper* builder,
                    tensorflow::Node** output) const {
    std::vector<std::vector<tensorflow::Node*>> input_nodes(inputs_.size());
    std::vector<std::pair<size_t, tensorflow::Node*>> singles;
    std::vector<std::pair<size_t, absl::Span<tensorflow::Node* const>>> lists;
    auto next_dataset = datasets.begin();
    for (size_t i = 0; i < inputs_.size(); ++i) {
      if (inputs_[i].left_out) input_nodes[i] = *next_dataset++;
      for (const Tensor& tensor : inputs_[i].tensors) {
        tensorflow::Node** node = &input_nodes[i].emplace_back();
        SLIDE_TRY(ctx->is_graph_rewrite() &&
                          tensor.TotalBytes() > kMaxRewrittenBytes
                      ? AddFedInput(tensor, ctx, builder, node)
                      : builder->AddTensor(tensor, node));
      }
      if (inputs_[i].is_list) {
        lists.emplace_back(i, input_nodes[i]);
      } else {
        singles.emplace_back(i, input_nodes[i].front());
      }
    }
    // Without the ids, a pipeline has the same graph in each run, which
    // `snapshot` relies on.
    std::vector<std::pair<absl::string_view, tensorflow::AttrValue>> attrs;
    for (const auto& [name, value] : attrs_) {
      if ((name != kFileSetId && name != kTableId) || ctx->is_graph_rewrite())
        attrs.emplace_back(name, value);
    }
    return builder->AddDataset(dataset, singles, lists, attrs, output);
  }

 private:
  static constexpr char kOutputTypes[] = "output_types";
  static constexpr char kOutputShapes[] = "output_shapes";

  // A rewrite copies constants several times, so larger inputs are fed instead.
  static constexpr size_t kMaxRewrittenBytes = 1 << 10;

  struct Input {
    bool is_list;
    bool left_out;
    std::vector<Tensor> tensors;
  };

  std::vector<Input> inputs_;
  std::vector<std::pair<std::string, tensorflow::AttrValue>> attrs_;
  DataTypeVector output_dtypes_;
  std::vector<PartialTensorShape> output_shapes_;
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_COMMON_OP_CALL_H_
