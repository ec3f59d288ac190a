#include "cc/kernels/table/runs.h"

#include "cc/core/geometry/anchors.h"

namespace tf_sliding {

Status TableRuns::Parse(OpKernelContext* ctx, const Tensor& history) {
  constexpr char kRunEnds[] = "run_ends";
  SLIDE_TRY(IntVector::Parse(ctx, kRunEnds, &ends_));
  int64_t begin = 0;
  for (int64_t end : ends()) {
    if (end <= begin || end > kMaxRunRows) {
      return InvalidArgument(kRunEnds,
                             " must increase from above 0 to at most ",
                             kMaxRunRows, ", got ", end, " after ", begin, ".");
    }
    begin = end;
  }
  history_ = history;
  if (history.NumElements() == 0 || history.NumElements() == begin)
    return OkStatus();
  return InvalidArgument("history needs a number for each of ", begin,
                         " rows, got ", history.NumElements(), ".");
}

template <typename Work>
void TableRuns::WithHistory(Work work) const {
  switch (history_.dtype()) {
    case tensorflow::DT_UINT8:
      return work(history_.unaligned_flat<uint8_t>().data());
    case tensorflow::DT_UINT16:
      return work(history_.unaligned_flat<uint16_t>().data());
    default:
      return work(history_.unaligned_flat<uint32_t>().data());
  }
}

std::optional<uint64_t> TableRuns::HistoryDigest() const {
  if (history_.NumElements() == 0) return std::nullopt;
  uint64_t digest = 0;
  WithHistory([&](const auto* history) {
    for (int64_t row = 0; row < num_rows(); ++row)
      digest = Digest({history[row]}, digest);
  });
  return digest;
}

void TableRuns::Enclose(absl::Span<Window> windows) const {
  for (Window& window : windows) {
    const int64_t run = RunOf(window.anchor);
    window.run_begin = run == 0 ? 0 : ends()[run - 1];
    window.run_end = ends()[run];
  }
  if (history_.NumElements() == 0) return;
  WithHistory([&](const auto* history) {
    for (Window& window : windows) {
      window.expired = std::max<int64_t>(
          window.anchor - history[window.anchor] - window.run_begin, 0);
      window.run_begin += window.expired;
    }
  });
}

}  // namespace tf_sliding
