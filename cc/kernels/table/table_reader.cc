#include "cc/kernels/table/table_reader.h"

#include <algorithm>
#include <numeric>

namespace tf_sliding {

Status TableReader::Read(const Resources& resources, Split split,
                         std::vector<Tensor>* element) {
  builder_.Expect(split.size(), /*last=*/true);
  for (int64_t used; split.size() > 0; split.begin += used) {
    ListWindows(split.epoch, split.begin,
                std::min(split.size(), ElementBuilder::kMaxWindowsPerAdd));
    // The system reads ahead by itself if the windows come in order.
    if (plan_.rows->on_disk() && plan_.order->is_random() && disk_.IsCold())
      AnnounceWindows();
    TF_RETURN_IF_ERROR(builder_.Add(resources, plan_.selection,
                                    plan_.rows->columns(), windows_, &used));
  }
  return builder_.Finish(resources, element);
}

void TableReader::ListWindows(int64_t epoch, int64_t position, int64_t count) {
  anchors_.resize(count);
  std::iota(anchors_.begin(), anchors_.end(), position);
  plan_.order->Apply(epoch, absl::MakeSpan(anchors_));
  plan_.anchors->Locate(absl::MakeSpan(anchors_));

  const int64_t num_rows = plan_.runs.num_rows();
  windows_.resize(count);
  for (int64_t i = 0; i < count; ++i) windows_[i] = {anchors_[i], 0, num_rows};
  // Unless it pads or masks, a window is known to lie in its run.
  if (plan_.selection.ReadsPastEdges()) {
    plan_.runs.Enclose(absl::MakeSpan(windows_));
  }
}

void TableReader::AnnounceWindows() const {
  // Beyond this, most of a read's span would be fetched for nothing.
  constexpr int64_t kMaxRowsPerOffset = 16;
  for (const tf_sliding::Read& read : plan_.selection.reads) {
    const Reach reach = read.offsets.reach();
    if (read.is_mask() ||
        reach.span() > kMaxRowsPerOffset * read.offsets.size())
      continue;
    for (const Window& window : windows_) {
      plan_.rows->WillRead(
          read.column, std::max(window.anchor + reach.lowest, window.run_begin),
          std::min(window.anchor + reach.highest + 1, window.run_end));
    }
  }
}

}  // namespace tf_sliding
