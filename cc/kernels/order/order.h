#ifndef TF_SLIDING_CC_KERNELS_ORDER_ORDER_H_
#define TF_SLIDING_CC_KERNELS_ORDER_ORDER_H_

#include <cstdint>
#include <memory>

#include "absl/types/span.h"
#include "cc/kernels/common/checkpoint.h"
#include "cc/kernels/common/int_vector.h"
#include "tensorflow/core/framework/op_kernel.h"

namespace tf_sliding {

// The order in which an epoch visits the windows. It is a function of the
// epoch and the position, so a position is all there is to save. Immutable.
class EpochOrder {
 public:
  // The order that an op's `seed`, `shuffle` and `draws` ask for.
  static Status Parse(tensorflow::OpKernelContext* ctx, int64_t num_windows,
                      IntVector group_ends, IntVector cumulative_weights,
                      std::unique_ptr<const EpochOrder>* order);

  virtual ~EpochOrder() = default;

  // The number of positions in an epoch.
  virtual int64_t size() const = 0;

  // Replaces each position in `[0, size())` by the number of the window that
  // `epoch` visits there.
  virtual void Apply(int64_t epoch, absl::Span<int64_t> positions) const = 0;

  // Whether successive windows lie far apart.
  virtual bool is_random() const = 0;

  virtual void Describe(ArgumentList* arguments) const = 0;
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_ORDER_ORDER_H_
