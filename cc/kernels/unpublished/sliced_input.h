#ifndef TF_SLIDING_CC_KERNELS_UNPUBLISHED_SLICED_INPUT_H_
#define TF_SLIDING_CC_KERNELS_UNPUBLISHED_SLICED_INPUT_H_

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "cc/kernels/common/row_tensor.h"

namespace tf_sliding {

// Whether `input` is a source with nothing to tune. The autotuner would time
// each of its rows, which costs more than windowing them. Left out of the
// model, its time counts as ours, and the totals stay the same.
bool IsPlainSource(const data::DatasetBase& input);

// The tensors of `input` if it is, for certain, a `from_tensor_slices`, and so
// long that finding them pays. Otherwise none.
std::vector<RowTensor> FindSlicedTensors(const data::DatasetBase& input);

// The tensors of a `from_tensor_slices`, whose rows are read where they lie.
//
// TensorFlow's iterator over them is still made, and never advanced. It keeps
// its position in a split provider, so given this one, it saves and restores
// ours under its own keys. A checkpoint is thus the same as if it had given
// each row.
class SlicedInput final : public data::SplitProvider {
 public:
  explicit SlicedInput(std::vector<RowTensor> components)
      : components_(std::move(components)) {}

  const std::vector<RowTensor>& components() const { return components_; }
  int64_t next_row() const { return next_row_; }
  // Moves on by `rows`, or back if that is negative.
  void Advance(int64_t rows) { next_row_ += rows; }

  Status GetNext(Tensor*, bool*) override {
    return FailedPrecondition("The rows of this input are read in place.");
  }
  Status Reset() override {
    next_row_ = 0;
    return OkStatus();
  }
  Status Save(std::function<std::string(std::string)> full_name,
              data::IteratorStateWriter* writer) override {
    return writer->WriteScalar(full_name(kNextRowKey), next_row_);
  }

  Status Restore(std::function<std::string(std::string)> full_name,
                 data::IteratorStateReader* reader) override {
    int64_t row = 0;
    SLIDE_TRY(reader->ReadScalar(full_name(kNextRowKey), &row));
    if (row < 0)
      return DataLoss("The checkpoint is damaged: its input is at row ", row);
    next_row_ = row;
    return OkStatus();
  }

 private:
  // As TensorFlow's own provider names it.
  static constexpr char kNextRowKey[] = "index";

  std::vector<RowTensor> components_;
  int64_t next_row_ = 0;
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_UNPUBLISHED_SLICED_INPUT_H_
