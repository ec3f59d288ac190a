#ifndef TF_SLIDING_CC_KERNELS_STREAM_SHUFFLE_BUFFER_H_
#define TF_SLIDING_CC_KERNELS_STREAM_SHUFFLE_BUFFER_H_

#include <optional>
#include <vector>

#include "cc/core/geometry/range_index.h"
#include "cc/kernels/indexed/epoch_source.h"
#include "cc/kernels/stream/lookback.h"
#include "cc/kernels/stream/row_store.h"
#include "cc/kernels/stream/stream_plan.h"

namespace tf_sliding {

// Shuffles a stream, one filling at a time. While `shuffle_rows` rows arrive,
// runs leave their windows here, and it keeps their rows alive. Once sealed, it
// is a small table, whose windows are copied in a random order. Not
// thread-safe.
class ShuffleBuffer {
 public:
  ShuffleBuffer(const StreamPlan& plan, EpochCounters& epochs);
  ShuffleBuffer(const ShuffleBuffer&) = delete;
  ShuffleBuffer& operator=(const ShuffleBuffer&) = delete;

  IteratorEpoch& epoch() { return epoch_; }

  // The rows that have arrived for this filling, and that may still.
  int64_t arrived() const { return arrived_; }
  int64_t room() const { return plan_.shuffle_rows - arrived_; }
  void CountArrivals(int64_t rows) { arrived_ += rows; }
  bool empty() const { return arrived_ == 0 && stretches_.empty(); }

  // Takes `count` windows of one run, from `first` on, whose rows `stores` has.
  void Add(Window first, int64_t count, const std::vector<RowStore>& stores);

  void Seal();
  bool sealed() const { return index_.has_value(); }

  // Adds some windows of a sealed filling to `output`. After its last, the
  // next filling begins. `last` says that no other filling has windows.
  Status CopyWindows(const Resources& resources, bool last,
                     LookbackFilter& output);

  Status Save(StateWriter& writer) const;
  Status Restore(const StateReader& reader);

 private:
  // Successive windows of one run. Its rows are numbered after those of the
  // stretch before it, and reach only as far as these windows do.
  struct Stretch {
    Window first;
    int64_t count;
  };

  int64_t size() const { return ends_.empty() ? 0 : ends_.back(); }
  WindowList ListWindows(int64_t count);
  void BeginFilling(int64_t filling);
  Status RestoreStretches(const StateReader& reader);

  const StreamPlan& plan_;
  IteratorEpoch epoch_;
  int64_t filling_ = 0;  // Its number in the epoch.
  int64_t arrived_ = 0;
  std::vector<Stretch> stretches_;
  int64_t end_row_ = 0;
  std::vector<RowStore> stores_;
  const std::vector<const ColumnRows*> columns_;  // Points into `stores_`.

  // For each stretch, the number after its last window.
  std::vector<int64_t> ends_;
  std::optional<RangeIndex> index_;  // Over `ends_`, once it is sealed.
  int64_t position_ = 0;             // In the filling's order.

  // Kept only for their memory.
  std::vector<int64_t> numbers_;
  std::vector<Window> windows_;
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_STREAM_SHUFFLE_BUFFER_H_
