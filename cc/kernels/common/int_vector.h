#ifndef TF_SLIDING_CC_KERNELS_COMMON_INT_VECTOR_H_
#define TF_SLIDING_CC_KERNELS_COMMON_INT_VECTOR_H_

#include <cstdint>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "cc/kernels/common/common.h"
#include "tensorflow/core/framework/op_kernel.h"

namespace tf_sliding {

// Folds `values` into `digest`. Part of the checkpoint format.
uint64_t Digest(absl::Span<const int64_t> values, uint64_t digest = 0);

// An op's input that is a vector of int64, held by reference.
class IntVector {
 public:
  static Status Parse(tensorflow::OpKernelContext* ctx, absl::string_view name,
                      IntVector* vector);

  // `name` is for the error, if `tensor` is no such vector.
  Status Set(absl::string_view name, const Tensor& tensor);

  // Stands for the values in a checkpoint's arguments.
  uint64_t Digest() const { return tf_sliding::Digest(values_); }

  absl::Span<const int64_t> values() const { return values_; }

 private:
  Tensor tensor_;
  absl::Span<const int64_t> values_;  // Points into `tensor_`.
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_COMMON_INT_VECTOR_H_
