#ifndef TF_SLIDING_CC_KERNELS_INDEXED_ORDER_H_
#define TF_SLIDING_CC_KERNELS_INDEXED_ORDER_H_

#include <memory>

#include "cc/kernels/common/checkpoint.h"
#include "cc/kernels/common/int_vector.h"

namespace tf_sliding {

// The arguments of an op that decide its order, as cc/ops/slide_ops.cc has
// them.
struct OrderArguments {
  // Reads those that every op has, the first table op included.
  Status ParseBasic(OpKernelContext* ctx);
  Status Parse(OpKernelContext* ctx);
  bool is_random() const { return shuffle || draws > 0; }

  int64_t seed = 0;
  int64_t first_epoch = 0;
  bool shuffle = false;
  int64_t every = 1;
  int64_t draws = 0;
  IntVector group_ends;
  IntVector group_weights;  // Cumulative too, or empty.
  IntVector cumulative_weights;
  int64_t lanes = 0;
  int64_t endless_start = 0;
  int64_t endless_step = 0;
};

// The order in which an epoch visits the windows. It is a function of the
// epoch and the position, so a position is all there is to save. Immutable.
class EpochOrder {
 public:
  // The size of an order that joins all epochs into one.
  static constexpr int64_t kEndless = int64_t{1} << 62;

  static Status Make(const OrderArguments& arguments, int64_t num_windows,
                     std::unique_ptr<const EpochOrder>* order);

  EpochOrder(int64_t num_windows, const OrderArguments& arguments)
      : num_windows_(num_windows), given_(arguments) {}
  virtual ~EpochOrder() = default;

  // The number of positions in an epoch.
  virtual int64_t size() const = 0;

  // Replaces each position in `[0, size())` by the number of the window that
  // `epoch` visits there.
  virtual void Apply(int64_t epoch, absl::Span<int64_t> positions) const = 0;

  // Of an endless order, the epoch that `position` lies in.
  virtual int64_t EpochAt(int64_t /*position*/) const { return 0; }
  // The order of one epoch, and where `position` lies in it.
  virtual const EpochOrder& of_one_epoch() const { return *this; }
  virtual int64_t WithinEpoch(int64_t position) const { return position; }
  bool is_endless() const { return given_.endless_step > 0; }

  // Whether successive windows lie far apart.
  bool is_random() const { return given_.is_random(); }

  virtual void Describe(ArgumentList* arguments) const = 0;

 protected:
  const int64_t num_windows_;
  const OrderArguments given_;
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_INDEXED_ORDER_H_
