#ifndef TF_SLIDING_CC_KERNELS_STREAM_SLICED_INPUT_H_
#define TF_SLIDING_CC_KERNELS_STREAM_SLICED_INPUT_H_

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "cc/kernels/shared/row_tensor.h"
#include "cc/kernels/stream/input_chunk.h"
#include "cc/kernels/stream/stream_plan.h"
#include "tensorflow/core/framework/dataset.h"

namespace tf_sliding {

// The tensors of a `from_tensor_slices`, whose rows are read where they lie.
//
// TensorFlow's iterator over them is still made, and never advanced. It keeps
// its position in a split provider, so given this one, it saves and restores
// ours under its own keys. A checkpoint is thus the same as if it had given
// each row.
class SlicedInput final : public tensorflow::data::SplitProvider {
 public:
  // Whether `input` is that op, and so long that finding its tensors pays.
  static bool Suits(const StreamPlan& plan,
                    const tensorflow::data::DatasetBase& input);

  // Null unless `tensors` are, for certain, those of such an input. Nor if some
  // rows would fail, which they must do one by one.
  static std::shared_ptr<SlicedInput> Make(
      const StreamPlan& plan, const tensorflow::data::DatasetBase& input,
      const std::vector<Tensor>& tensors);

  // Lends `chunk` the next rows, up to `most`. Returns false if none is left.
  bool Lend(int64_t most, InputChunk& chunk);

  // Takes back those that `chunk` has left.
  void TakeBack(InputChunk& chunk) { next_row_ -= chunk.ReturnBorrowed(); }

  Status GetNext(Tensor* split, bool* end_of_splits) override;
  Status Reset() override;
  Status Save(std::function<std::string(std::string)> full_name,
              tensorflow::data::IteratorStateWriter* writer) override;
  Status Restore(std::function<std::string(std::string)> full_name,
                 tensorflow::data::IteratorStateReader* reader) override;

 private:
  std::vector<RowTensor> components_;
  int64_t next_row_ = 0;
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_STREAM_SLICED_INPUT_H_
