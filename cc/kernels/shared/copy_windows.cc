#include "cc/kernels/shared/copy_windows.h"

#include <algorithm>
#include <vector>

#include "cc/core/copy_tasks.h"
#include "cc/core/gather.h"
#include "cc/kernels/shared/decode_windows.h"
#include "cc/kernels/shared/values.h"

namespace tf_sliding {
namespace {

// Another thread pays only for a share of at least this size, and of the second
// if it must be woken for this copy alone.
constexpr int64_t kBytesPerThread = 256 << 10;
constexpr int64_t kBytesPerWokenThread = 1 << 20;
// More threads than this only queue for the memory bus.
constexpr int64_t kMaxThreads = 8;
// An output this large would leave the cache before anything reads it.
constexpr int64_t kPastCacheBytes = 8 << 20;
// Up to this size, one that is written again at once is still in the cache.
// Scattered rows push it out, except on AMD's processors.
constexpr int64_t kRewrittenInCacheBytes = 24 << 20;

bool IsBusy(const Crew* crew) { return crew != nullptr && crew->IsBusy(); }

bool IsPastCache(int64_t bytes, bool scattered, const Resources& resources) {
  if (bytes < kPastCacheBytes) return false;
  // With an errand, the crew is busy with this output, not the one before.
  const bool at_once = resources.errand == nullptr && IsBusy(resources.crew);
  return bytes >= kRewrittenInCacheBytes || !at_once || (scattered && !IsAmd());
}

}  // namespace

Status CopyWindows(const Resources& resources, const Read& read,
                   const ColumnRows& column, const TensorShape& row_shape,
                   WindowList windows, int64_t count,
                   const CopyTarget& target) {
  if (target.window_bytes == 0) return OkStatus();
  GatherSource source{column.blocks(),
                      target.window_bytes / read.offsets.size(), read.pad};
  if (read.pad == Pad::kValue) {
    const Tensor& pad = read.pad_value;
    if (pad.dims() > 0 && pad.shape() != row_shape) {
      return InvalidArgument("A pad of shape ", pad.shape().DebugString(),
                             " does not fit rows of shape ",
                             row_shape.DebugString(), ".");
    }
    source.pad_value = BytesOf(pad);
    source.pad_bytes = pad.NumElements() * ValueBytes(target.dtype);
  }
  const auto gather = [&](auto copy) {
    return Gather(read.offsets, windows, count, source, copy, target.data);
  };
  // Copying objects allocates, and may throw, so it stays on this thread.
  if (!IsPlain(target.dtype)) {
    return WithCopier(target.dtype, gather) ? OkStatus()
                                            : MissingRow(windows[0]);
  }
  // Decoded rows get past the cache only by a second copy, which costs more.
  const bool scattered = windows.shift() == 0 && column.decoder() == nullptr;
  const CopyBytes copy(
      IsPastCache(target.capacity * target.window_bytes, scattered, resources));
  const int64_t bytes = count * target.window_bytes;
  const int64_t threads =
      std::min({resources.threads, kMaxThreads, bytes / kBytesPerThread});
  if (const RowDecoder* decoder = column.decoder()) {
    return DecodeWindows(resources, threads, read.offsets, windows, count,
                         *decoder, source, copy, target.data);
  }
  if (threads <= 1) return gather(copy) ? OkStatus() : MissingRow(windows[0]);
  std::vector<Block> blocks;
  if (resources.errand != nullptr) {
    // The errand changes the column's own list.
    blocks.assign(source.blocks.begin(), source.blocks.end());
    source.blocks = {blocks.data(), blocks.data() + blocks.size()};
  }
  const int64_t worthwhile =
      resources.errand != nullptr || IsBusy(resources.crew)
          ? threads
          : std::clamp<int64_t>(bytes / kBytesPerWokenThread, 1, threads);
  const bool complete =
      CopyTasks(read.offsets, windows, count, source, copy, target.data)
          .RunAll(*resources.runner, worthwhile, resources.crew,
                  resources.errand);
  return complete ? OkStatus() : MissingRow(windows[0]);
}

Status MissingRow(const Window& window) {
  return DataLoss("The window at row ", window.anchor,
                  " reads a row that is not held.");
}

}  // namespace tf_sliding
