#include "cc/kernels/shared/copy_windows.h"

#include <algorithm>
#include <atomic>

#include "cc/core/gather.h"
#include "cc/kernels/shared/values.h"

namespace tf_sliding {
namespace {

// Waking another thread pays only for a copy of at least this size.
constexpr int64_t kBytesPerThread = 256 << 10;
constexpr int64_t kBytesPerTask = 64 << 10;
// More threads than this only queue for the memory bus.
constexpr int64_t kMaxThreads = 8;
// An output this large would leave the cache before anything reads it.
constexpr int64_t kPastCacheBytes = 32 << 20;

// Each task is several small windows, or some rows of a large one.
bool GatherOnThreads(const Runner& runner, int64_t threads,
                     const Offsets& offsets, absl::Span<const Window> windows,
                     const GatherSource& source, CopyBytes copy,
                     std::byte* out) {
  const int64_t count = windows.size();
  const int64_t size = offsets.size();
  const int64_t task_rows = (kBytesPerTask - 1) / source.row_bytes + 1;
  const int64_t task_windows = std::max<int64_t>(task_rows / size, 1);
  const int64_t parts = std::max<int64_t>(size / task_rows, 1);
  std::atomic<bool> complete = true;
  const auto run_task = [&](int64_t task) {
    const int64_t first = task / parts * task_windows;
    const int64_t begin = task % parts * size / parts;
    const int64_t end = (task % parts + 1) * size / parts;
    const auto gather = [&](const Offsets& part) {
      return Gather(part, &windows[first],
                    std::min(task_windows, count - first), source, copy,
                    out + (first * size + begin) * source.row_bytes);
    };
    // An exception must not leave one of the runtime's threads.
    try {
      if (!(parts == 1 ? gather(offsets)
                       : gather(offsets.Slice(begin, end - begin)))) {
        complete = false;
      }
    } catch (const std::bad_alloc&) {
      complete = false;
    }
  };
  ShareWork(runner, threads - 1, ((count - 1) / task_windows + 1) * parts,
            run_task);
  return complete;
}

}  // namespace

Status CopyWindows(const Resources& resources, const Read& read,
                   const ColumnRows& column, const TensorShape& row_shape,
                   absl::Span<const Window> windows, const CopyTarget& target) {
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
  const int64_t count = windows.size();
  const auto gather = [&](auto copy) {
    return Gather(read.offsets, windows.data(), count, source, copy,
                  target.data);
  };
  // Copying objects allocates, and may throw, so it stays on this thread.
  if (!IsPlain(target.dtype)) {
    return WithCopier(target.dtype, gather) ? OkStatus()
                                            : MissingRow(windows.front());
  }
  const CopyBytes copy(target.capacity * target.window_bytes >=
                       kPastCacheBytes);
  const int64_t threads =
      std::min({resources.threads, kMaxThreads,
                count * target.window_bytes / kBytesPerThread});
  // If a task ran out of memory, this thread does the work again by itself.
  if (threads > 1 && GatherOnThreads(*resources.runner, threads, read.offsets,
                                     windows, source, copy, target.data)) {
    return OkStatus();
  }
  return gather(copy) ? OkStatus() : MissingRow(windows.front());
}

Status MissingRow(const Window& window) {
  return DataLoss("The window at row ", window.anchor,
                  " reads a row that is not held.");
}

}  // namespace tf_sliding
