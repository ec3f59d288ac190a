#ifndef TF_SLIDING_CC_KERNELS_STREAM_LOOKBACK_H_
#define TF_SLIDING_CC_KERNELS_STREAM_LOOKBACK_H_

#include <vector>

#include "cc/kernels/element/element_builder.h"
#include "cc/kernels/stream/stream_plan.h"

namespace tf_sliding {

// Stands between a stream's windows and the builder. Under a `lookback`, it has
// each window's run begin at the oldest row that is young enough, and drops the
// windows that cannot do without an older one. Not thread-safe.
class LookbackFilter {
 public:
  LookbackFilter(const StreamPlan& plan, ElementBuilder& builder)
      : plan_(plan), builder_(builder) {}

  ElementBuilder& builder() { return builder_; }

  // As `ElementBuilder::Add`. A dropped window counts as used.
  Status Add(const Resources& resources, const Selection& selection,
             Columns columns, WindowList windows, int64_t count, int64_t* used);

 private:
  template <typename Time>
  Status Filter(BlockFinder times, WindowList windows, int64_t count);

  const StreamPlan& plan_;
  ElementBuilder& builder_;
  // The windows that are kept, and the index of each among those offered.
  std::vector<Window> kept_;
  std::vector<int64_t> indexes_;
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_STREAM_LOOKBACK_H_
