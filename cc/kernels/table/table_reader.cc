#include "cc/kernels/table/table_reader.h"

#include <algorithm>
#include <numeric>

#include "cc/kernels/common/values.h"

namespace tf_sliding {

Status TableReader::Read(Resources resources, Split split,
                         std::vector<Tensor>* element) {
  resources.team = &team_;
  Tensor is_start;
  if (plan_.lane_shift)
    SLIDE_TRY(MarkLaneStarts(resources.allocator, split, &is_start));
  builder_.Expect(split.size(), /*last=*/true);
  for (int64_t used; split.size() > 0; split.begin += used) {
    const int64_t count =
        std::min(split.size(), ElementBuilder::kMaxWindowsPerAdd);
    const WindowList windows = ListWindows(split.epoch, split.begin, count);
    // The system reads ahead by itself if the windows come in order.
    if (plan_.rows->on_disk() && plan_.order->is_random() && disk_.IsCold())
      AnnounceWindows(windows, count);
    SLIDE_TRY(builder_.Add(resources, plan_.selection, plan_.rows->columns(),
                           windows, count, &used));
  }
  SLIDE_TRY(builder_.Finish(resources, element));
  if (plan_.lane_shift) element->push_back(std::move(is_start));
  return OkStatus();
}

Status TableReader::MarkLaneStarts(Allocator* allocator, Split batch,
                                   Tensor* is_start) {
  const int64_t lanes = batch.size();
  SLIDE_TRY(Allocate(allocator, tensorflow::DT_BOOL, {lanes}, is_start));
  // The first batch is set against itself, so every lane starts there.
  ListAnchors(batch.epoch, std::max<int64_t>(batch.begin - lanes, 0), lanes);
  earlier_anchors_.swap(anchors_);
  ListAnchors(batch.epoch, batch.begin, lanes);
  bool* starts = is_start->flat<bool>().data();
  for (int64_t i = 0; i < lanes; ++i) {
    const int64_t earlier = earlier_anchors_[i];
    starts[i] = anchors_[i] - earlier != *plan_.lane_shift ||
                anchors_[i] >= plan_.runs.ends()[plan_.runs.RunOf(earlier)];
  }
  return OkStatus();
}

Status TableReader::CheckFiles(Split split) {
  while (plan_.rows->on_disk() && split.size() > 0) {
    const Split some = split.TakeFront(ElementBuilder::kMaxWindowsPerAdd);
    SLIDE_TRY(plan_.rows->CheckUnchanged(
        ListWindows(some.epoch, some.begin, some.size()), some.size()));
  }
  return OkStatus();
}

void TableReader::ListAnchors(int64_t epoch, int64_t position, int64_t count) {
  anchors_.resize(count);
  std::iota(anchors_.begin(), anchors_.end(), position);
  plan_.order->Apply(epoch, absl::MakeSpan(anchors_));
  plan_.anchors->Locate(absl::MakeSpan(anchors_));
}

WindowList TableReader::ListWindows(int64_t epoch, int64_t position,
                                    int64_t count) {
  ListAnchors(epoch, position, count);
  if (!plan_.selection.NeedsRuns())
    return WindowList::AtAnchors(anchors_.data(), plan_.runs.num_rows());
  windows_.resize(count);
  for (int64_t i = 0; i < count; ++i) windows_[i].anchor = anchors_[i];
  plan_.runs.Enclose(absl::MakeSpan(windows_));
  return windows_.data();
}

void TableReader::AnnounceWindows(WindowList windows, int64_t count) const {
  // Beyond this, most of a read's span would be fetched for nothing.
  constexpr int64_t kMaxRowsPerOffset = 16;
  for (const tf_sliding::Read& read : plan_.selection.reads) {
    const Reach reach = read.offsets.reach();
    if (read.is_mask() ||
        reach.span() > kMaxRowsPerOffset * read.offsets.size())
      continue;
    for (int64_t i = 0; i < count; ++i) {
      const Window window = windows[i];
      for (int column : read.sources)
        plan_.rows->WillRead(
            column, std::max(window.anchor + reach.lowest, window.run_begin),
            std::min(window.anchor + reach.highest + 1, window.run_end));
    }
  }
}

}  // namespace tf_sliding
