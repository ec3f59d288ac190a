#include "cc/kernels/table/runs.h"

#include <algorithm>

#include "cc/core/anchors.h"

namespace tf_sliding {
namespace {

constexpr char kRunEnds[] = "run_ends";

}  // namespace

Status TableRuns::Parse(tensorflow::OpKernelContext* ctx, TableRuns* runs) {
  SLIDE_TRY(IntVector::Parse(ctx, kRunEnds, &runs->ends_));
  int64_t begin = 0;
  for (int64_t end : runs->ends()) {
    if (end <= begin || end > kMaxRunRows) {
      return InvalidArgument(kRunEnds,
                             " must increase from above 0 to at most ",
                             kMaxRunRows, ", got ", end, " after ", begin, ".");
    }
    begin = end;
  }
  return OkStatus();
}

void TableRuns::Enclose(absl::Span<Window> windows) const {
  const absl::Span<const int64_t> all = ends();
  for (Window& window : windows) {
    const auto end = std::upper_bound(all.begin(), all.end(), window.anchor);
    window.run_begin = end == all.begin() ? 0 : end[-1];
    window.run_end = *end;
  }
}

}  // namespace tf_sliding
