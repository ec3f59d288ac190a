#ifndef TF_SLIDING_CC_KERNELS_TABLE_INT_VECTOR_H_
#define TF_SLIDING_CC_KERNELS_TABLE_INT_VECTOR_H_

#include <cstdint>
#include <optional>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "cc/kernels/shared/common.h"
#include "tensorflow/core/framework/op_kernel.h"

namespace tf_sliding {

// Folds `values` into `digest`. Part of the checkpoint format.
uint64_t Digest(absl::Span<const int64_t> values, uint64_t digest = 0);

// The entry of the input `table` that the attribute `name` gives the index of,
// or null for -1.
Status FindEntry(tensorflow::OpKernelContext* ctx, absl::string_view name,
                 const Tensor** entry);

// An op's input that is a vector of int64, held by reference.
class IntVector {
 public:
  static Status Parse(tensorflow::OpKernelContext* ctx, absl::string_view name,
                      IntVector* vector);

  // The entry that `FindEntry` finds. Leaves `vector` unset if there is none.
  static Status ParseNamed(tensorflow::OpKernelContext* ctx,
                           absl::string_view name,
                           std::optional<IntVector>* vector);

  // Stands for the values in a checkpoint's arguments.
  uint64_t Digest() const { return tf_sliding::Digest(values_); }

  absl::Span<const int64_t> values() const { return values_; }

 private:
  Status Set(absl::string_view name, const Tensor& tensor);

  Tensor tensor_;
  absl::Span<const int64_t> values_;  // Points into `tensor_`.
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_TABLE_INT_VECTOR_H_
