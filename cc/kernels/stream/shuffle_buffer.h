#ifndef TF_SLIDING_CC_KERNELS_STREAM_SHUFFLE_BUFFER_H_
#define TF_SLIDING_CC_KERNELS_STREAM_SHUFFLE_BUFFER_H_

#include <algorithm>
#include <numeric>
#include <optional>
#include <vector>

#include "cc/core/geometry/range_index.h"
#include "cc/core/orders/permutation.h"
#include "cc/kernels/common/values.h"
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
  ShuffleBuffer(const StreamPlan& plan, EpochCounters& epochs)
      : plan_(plan),
        epoch_(epochs),
        stores_(plan.selection.columns.size()),
        columns_(AsColumns(stores_)) {}

  ShuffleBuffer(const ShuffleBuffer&) = delete;
  ShuffleBuffer& operator=(const ShuffleBuffer&) = delete;

  IteratorEpoch& epoch() { return epoch_; }

  // The rows that have arrived for this filling, and that may still.
  int64_t arrived() const { return arrived_; }
  int64_t room() const { return plan_.shuffle_rows - arrived_; }
  void CountArrivals(int64_t rows) { arrived_ += rows; }
  bool empty() const { return arrived_ == 0 && stretches_.empty(); }

  // Takes `count` windows of one run, from `first` on, whose rows `stores` has.
  void Add(Window first, int64_t count, const std::vector<RowStore>& stores) {
    const AnchorRule& rule = plan_.rule;
    const int64_t last = first.anchor + (count - 1) * rule.shift;
    const int64_t begin =
        std::max(first.run_begin, first.anchor + rule.full.lowest);
    const int64_t end = std::min(first.run_end, last + rule.full.highest + 1);
    // Claimed first, so that they still increase if memory runs out half-way.
    const int64_t first_row = end_row_;
    end_row_ += end - begin;
    for (size_t i = 0; i < stores_.size(); ++i) {
      if (plan_.selection.columns[i].is_static) {
        stores_[i].HoldFrom(stores[i], 0, 1, first_row);
      } else {
        stores_[i].HoldFrom(stores[i], begin, end, first_row);
      }
    }
    stretches_.push_back(
        {{first_row + first.anchor - begin, first_row, end_row_}, count});
  }

  void Seal() {
    if (stretches_.empty()) return BeginFilling(filling_ + 1);
    ends_.clear();
    for (const Stretch& stretch : stretches_)
      ends_.push_back(size() + stretch.count);
    index_.emplace(ends_.data(), ends_.size());
  }

  bool sealed() const { return index_.has_value(); }

  // Adds some windows of a sealed filling to `output`. After its last, the
  // next filling begins. `last` says that no other filling has windows.
  Status CopyWindows(const Resources& resources, bool last,
                     LookbackFilter& output) {
    ElementBuilder& builder = output.builder();
    const int64_t left = size() - position_;
    builder.Expect(left, last);
    const int64_t count =
        std::min({left, builder.wanted(), ElementBuilder::kMaxWindowsPerAdd});
    int64_t used = 0;
    const Status status = output.Add(resources, plan_.selection, columns_,
                                     ListWindows(count), count, &used);
    position_ += used;
    if (position_ == size()) BeginFilling(filling_ + 1);
    return status;
  }

  Status Save(StateWriter& writer) const {
    SLIDE_TRY(epoch_.Save(writer));
    writer.set_scope(kShuffleScope);
    const int64_t count = stretches_.size();
    SLIDE_TRY(writer.WriteInt(kFillingKey, filling_));
    SLIDE_TRY(writer.WriteInt(kArrivedKey, arrived_));
    SLIDE_TRY(writer.WriteInt(kSealedKey, sealed()));
    SLIDE_TRY(writer.WriteInt(kFillingPositionKey, position_));
    SLIDE_TRY(writer.WriteInt(kNumStretchesKey, count));
    if (count > 0) {
      Tensor lines;
      SLIDE_TRY(Allocate(tensorflow::cpu_allocator(), tensorflow::DT_INT64,
                         {count, kNumbersPerStretch}, &lines));
      int64_t* out = lines.flat<int64_t>().data();
      for (const auto& [first, windows] : stretches_) {
        for (int64_t number :
             {first.run_begin, first.run_end, first.anchor, windows})
          *out++ = number;
      }
      RowTensor rows;
      SLIDE_TRY(rows.SetToChunk(lines));
      SLIDE_TRY(writer.WriteRows(kStretchesKey, rows, 0, count));
    }
    const int64_t end_row = count > 0 ? stretches_.back().first.run_end : 0;
    for (size_t i = 0; i < stores_.size(); ++i) {
      SLIDE_TRY(stores_[i].Save(i, end_row, writer));
    }
    writer.set_scope({});
    return OkStatus();
  }

  Status Restore(const StateReader& whole) {
    const StateReader reader = whole.Within(kShuffleScope);
    BeginFilling(0);
    SLIDE_TRY(reader.ReadInt(kFillingKey, 0, kMaxRunRows, &filling_));
    SLIDE_TRY(reader.ReadInt(kArrivedKey, 0, plan_.shuffle_rows, &arrived_));
    SLIDE_TRY(RestoreStretches(reader));
    int64_t sealed = 0;
    SLIDE_TRY(reader.ReadInt(kSealedKey, 0, !stretches_.empty(), &sealed));
    if (sealed) Seal();
    SLIDE_TRY(reader.ReadInt(kFillingPositionKey, 0, sealed ? size() - 1 : 0,
                             &position_));
    for (size_t i = 0; i < stores_.size(); ++i) {
      // Rows may have gaps here. One that a window needs is an error when it is
      // read.
      SLIDE_TRY(stores_[i].Restore(i, plan_.selection.columns[i], {}, end_row_,
                                   end_row_, reader));
    }
    return epoch_.Restore(whole);
  }

 private:
  static constexpr char kShuffleScope[] = "shuffle.";
  static constexpr char kFillingKey[] = "filling";
  static constexpr char kArrivedKey[] = "arrived";
  static constexpr char kSealedKey[] = "sealed";
  static constexpr char kFillingPositionKey[] = "position";
  static constexpr char kNumStretchesKey[] = "num_stretches";
  static constexpr char kStretchesKey[] = "stretches";
  static constexpr int64_t kNumbersPerStretch = 4;

  // Successive windows of one run. Its rows are numbered after those of the
  // stretch before it, and reach only as far as these windows do.
  struct Stretch {
    Window first;
    int64_t count;
  };

  int64_t size() const { return ends_.empty() ? 0 : ends_.back(); }
  WindowList ListWindows(int64_t count) {
    numbers_.resize(count);
    std::iota(numbers_.begin(), numbers_.end(), position_);
    // Part of the checkpoint format. The first filling has the order of a
    // table.
    const int64_t seed = plan_.seed ^ (filling_ == 0 ? 0 : Scramble(filling_));
    Permutation(size(), seed, epoch_.Read()).Apply(numbers_.data(), count);
    const int64_t shift = plan_.rule.shift;
    const auto window = [&](int64_t number) {
      const int64_t index = index_->Find(number);
      Window found = stretches_[index].first;
      found.anchor += (number - ends_[index] + stretches_[index].count) * shift;
      return found;
    };
    if (plan_.selection.NeedsRuns() || plan_.lookback) {
      windows_.resize(count);
      std::transform(numbers_.begin(), numbers_.end(), windows_.begin(),
                     window);
      return windows_.data();
    }
    if (stretches_.size() == 1) {
      const int64_t first = stretches_[0].first.anchor;
      for (int64_t& number : numbers_) number = first + number * shift;
    } else {
      for (int64_t& number : numbers_) number = window(number).anchor;
    }
    return WindowList::AtAnchors(numbers_.data(), end_row_);
  }

  void BeginFilling(int64_t filling) {
    filling_ = filling;
    arrived_ = end_row_ = position_ = 0;
    index_.reset();
    stretches_.clear();
    ends_.clear();
    for (RowStore& store : stores_) store.Clear();
  }

  Status RestoreStretches(const StateReader& reader) {
    int64_t count = 0;
    SLIDE_TRY(reader.ReadInt(kNumStretchesKey, 0, kMaxRunRows, &count));
    if (count == 0) return OkStatus();
    RowTensor lines;
    SLIDE_TRY(reader.ReadRows(kStretchesKey, tensorflow::DT_INT64, &lines));
    if (lines.num_rows() != count || lines.row_size() != kNumbersPerStretch) {
      return reader.Damaged(kStretchesKey, "is not ", count, " lines of ",
                            kNumbersPerStretch);
    }
    const Reach required = plan_.rule.required;
    for (int64_t i = 0; i < count; ++i) {
      const int64_t* line = lines.values<int64_t>(i);
      const auto& [first, windows] = stretches_.emplace_back(
          Stretch{{line[2], line[0], line[1]}, line[3]});
      if (first.run_begin < end_row_ || first.run_end <= first.run_begin ||
          first.run_end > kMaxRunRows ||
          first.anchor < first.run_begin - required.lowest ||
          first.anchor >= first.run_end - required.highest || windows < 1 ||
          windows - 1 > (first.run_end - required.highest - 1 - first.anchor) /
                            plan_.rule.shift) {
        return reader.Damaged(kStretchesKey,
                              "has windows outside their run in line ", i);
      }
      end_row_ = first.run_end;
    }
    return OkStatus();
  }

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
