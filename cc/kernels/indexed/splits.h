#ifndef TF_SLIDING_CC_KERNELS_INDEXED_SPLITS_H_
#define TF_SLIDING_CC_KERNELS_INDEXED_SPLITS_H_

#include <algorithm>
#include <memory>

#include "cc/kernels/common/common.h"

namespace tf_sliding {

// The windows that `epoch` visits at the positions `[begin, end)`.
struct Split {
  // The encoding is (0, begin, end). Format 1 allows any number for the 0.
  Tensor EncodePositions() const;
  Status DecodePositions(const Tensor& encoded, int64_t num_windows);

  int64_t size() const { return end - begin; }
  // Removes the first `count` positions, or all that there are.
  Split TakeFront(int64_t count) {
    const Split front{epoch, begin, begin + std::min(count, size())};
    begin = front.end;
    return front;
  }

  int64_t epoch = 0;
  int64_t begin = 0;
  int64_t end = 0;
};

// Deals a table's windows out to the workers of the tf.data service. A split is
// whole batches. It names no epoch: a dispatcher that restarts makes a new
// provider, and replays the current pass alone.
std::unique_ptr<data::SplitProvider> MakeSplitProvider(int64_t num_windows,
                                                       int64_t batch_size);

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_INDEXED_SPLITS_H_
