#ifndef TF_SLIDING_CC_KERNELS_COMMON_INT_VECTOR_H_
#define TF_SLIDING_CC_KERNELS_COMMON_INT_VECTOR_H_

#include "cc/core/orders/permutation.h"
#include "cc/kernels/common/common.h"

namespace tf_sliding {

// Folds `values` into `digest`. Part of the checkpoint format.
inline uint64_t Digest(absl::Span<const int64_t> values, uint64_t digest = 0) {
  for (int64_t value : values) digest = Scramble(digest ^ value);
  return digest;
}

// An op's input that is a vector of int64, held by reference.
class IntVector {
 public:
  static Status Parse(OpKernelContext* ctx, absl::string_view name,
                      IntVector* vector) {
    const Tensor* input;
    SLIDE_TRY(ctx->input(name, &input));
    return vector->Set(name, *input);
  }

  // `name` is for the error, if `tensor` is no such vector.
  Status Set(absl::string_view name, const Tensor& tensor) {
    if (tensor.dims() != 1 || tensor.dtype() != tensorflow::DT_INT64) {
      return InvalidArgument(name, " must be a vector of int64, got ",
                             DataTypeString(tensor.dtype()), " of shape ",
                             tensor.shape().DebugString(), ".");
    }
    tensor_ = tensor;
    values_ = absl::MakeConstSpan(tensor.unaligned_flat<int64_t>().data(),
                                  tensor.NumElements());
    return OkStatus();
  }

  // Stands for the values in a checkpoint's arguments.
  uint64_t Digest() const { return tf_sliding::Digest(values_); }

  absl::Span<const int64_t> values() const { return values_; }

 private:
  Tensor tensor_;
  absl::Span<const int64_t> values_;  // Points into `tensor_`.
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_COMMON_INT_VECTOR_H_
