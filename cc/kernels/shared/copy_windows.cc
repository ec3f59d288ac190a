#include "cc/kernels/shared/copy_windows.h"

#include <algorithm>
#include <atomic>

#include "cc/core/copy_tasks.h"
#include "cc/core/gather.h"
#include "cc/kernels/shared/values.h"

namespace tf_sliding {
namespace {

// Waking another thread pays only for a copy of at least this size.
constexpr int64_t kBytesPerThread = 256 << 10;
// More threads than this only queue for the memory bus.
constexpr int64_t kMaxThreads = 8;
// An output this large would leave the cache before anything reads it.
constexpr int64_t kPastCacheBytes = 8 << 20;

Status DecodeWindow(const Read& read, const RowDecoder& decoder,
                    const GatherSource& source, const Window& window,
                    std::byte* out) {
  Status status;
  VisitRows(
      read.offsets, read.pad, window,
      [&](RowRange rows) {
        status.Update(decoder.Decode(rows, out));
        out += rows.count * source.row_bytes;
      },
      [&](int64_t count) {
        CopyBytes()(out, source.pad_value, source.pad_bytes,
                    count * source.row_bytes / source.pad_bytes, 0);
        out += count * source.row_bytes;
      });
  return status;
}

Status DecodeWindows(const Resources& resources, int64_t threads,
                     const Read& read, const RowDecoder& decoder,
                     const GatherSource& source, WindowList windows,
                     int64_t count, const CopyTarget& target) {
  const auto decode = [&](int64_t i) {
    return DecodeWindow(read, decoder, source, windows[i],
                        target.data + i * target.window_bytes);
  };
  if (threads > 1) {
    std::atomic<bool> complete = true;
    ShareWork(
        *resources.runner, threads - 1, count,
        [&](int64_t i) {
          if (!CatchOutOfMemory([&] { return decode(i); }).ok())
            complete = false;
        },
        resources.crew);
    if (complete) return OkStatus();
    // Going over them in order makes the error that of the first window.
  }
  for (int64_t i = 0; i < count; ++i) TF_RETURN_IF_ERROR(decode(i));
  return OkStatus();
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
  const CopyBytes copy(target.capacity * target.window_bytes >=
                       kPastCacheBytes);
  const int64_t threads =
      std::min({resources.threads, kMaxThreads,
                count * target.window_bytes / kBytesPerThread});
  if (const RowDecoder* decoder = column.decoder()) {
    return DecodeWindows(resources, threads, read, *decoder, source, windows,
                         count, target);
  }
  const bool complete =
      threads > 1
          ? CopyTasks(read.offsets, windows, count, source, copy, target.data)
                .RunAll(*resources.runner, threads, resources.crew)
          : gather(copy);
  return complete ? OkStatus() : MissingRow(windows[0]);
}

Status MissingRow(const Window& window) {
  return DataLoss("The window at row ", window.anchor,
                  " reads a row that is not held.");
}

}  // namespace tf_sliding
