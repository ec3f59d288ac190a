#include "cc/kernels/stream/sliced_input.h"

#include <algorithm>

namespace tf_sliding {
namespace {

// As TensorFlow's own provider names it.
constexpr char kNextRowKey[] = "index";

// Finding the tensors takes about as long as pulling this many rows.
constexpr int64_t kFewestRows = 128;

bool HaveOneShape(const Column& column,
                  const std::vector<RowTensor>& components) {
  return std::all_of(column.components.begin(), column.components.end(),
                     [&](int i) {
                       return components[i].row_shape() ==
                              components[column.components[0]].row_shape();
                     });
}

}  // namespace

bool SlicedInput::Suits(const StreamPlan& plan,
                        const tensorflow::data::DatasetBase& input) {
  return plan.input_elements == InputElements::kRows &&
         input.type_string() == "TensorSliceDataset" &&
         input.Cardinality({}) >= kFewestRows;
}

std::shared_ptr<SlicedInput> SlicedInput::Make(
    const StreamPlan& plan, const tensorflow::data::DatasetBase& input,
    const std::vector<Tensor>& tensors) {
  if (tensors.empty() || tensors.size() != plan.row_dtypes.size())
    return nullptr;
  auto sliced = std::make_shared<SlicedInput>();
  for (size_t i = 0; i < tensors.size(); ++i) {
    RowTensor& rows = sliced->components_.emplace_back();
    if (!rows.SetToChunk(tensors[i]).ok() ||
        rows.dtype() != plan.row_dtypes[i] ||
        rows.num_rows() != input.Cardinality({}))
      return nullptr;
  }
  for (const Column& column : plan.selection.columns) {
    if (!HaveOneShape(column, sliced->components_)) return nullptr;
  }
  return plan.run_fields.CheckShapes(sliced->components_).ok() ? sliced
                                                               : nullptr;
}

bool SlicedInput::Lend(int64_t most, InputChunk& chunk) {
  const int64_t count = std::min(most, components_[0].num_rows() - next_row_);
  if (count <= 0) return false;
  chunk.Borrow(components_, next_row_, count);
  next_row_ += count;
  return true;
}

Status SlicedInput::GetNext(Tensor*, bool*) {
  return FailedPrecondition("The rows of this input are read in place.");
}

Status SlicedInput::Reset() {
  next_row_ = 0;
  return OkStatus();
}

Status SlicedInput::Save(std::function<std::string(std::string)> full_name,
                         tensorflow::data::IteratorStateWriter* writer) {
  return writer->WriteScalar(full_name(kNextRowKey), next_row_);
}

Status SlicedInput::Restore(std::function<std::string(std::string)> full_name,
                            tensorflow::data::IteratorStateReader* reader) {
  int64_t row;
  TF_RETURN_IF_ERROR(reader->ReadScalar(full_name(kNextRowKey), &row));
  if (row < 0)
    return DataLoss("The checkpoint is damaged: its input is at row ", row);
  next_row_ = row;
  return OkStatus();
}

}  // namespace tf_sliding
