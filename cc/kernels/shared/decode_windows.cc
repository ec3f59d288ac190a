#include "cc/kernels/shared/decode_windows.h"

#include <algorithm>
#include <utility>

#include "cc/core/copy_tasks.h"
#include "cc/core/mutex.h"

namespace tf_sliding {
namespace {

// Decoding writes all over its output, so a large one is built piece by piece
// in the cache, and then copied past it.
Status DecodePastCache(const RowDecoder& decoder, RowRange rows,
                       int64_t next_row, int64_t row_bytes, CopyBytes copy,
                       std::byte* out) {
  alignas(64) std::byte piece[32 << 10];
  const int64_t most =
      sizeof piece / row_bytes / RowDecoder::kBestRows * RowDecoder::kBestRows;
  if (most == 0) return decoder.Decode(rows, next_row, out);
  while (rows.count > 0) {
    const RowRange some{rows.first, std::min(most, rows.count), rows.stride};
    rows.first += some.count * rows.stride;
    rows.count -= some.count;
    TF_RETURN_IF_ERROR(
        decoder.Decode(some, rows.count > 0 ? rows.first : next_row, piece));
    copy(out, piece, row_bytes, some.count, row_bytes);
    out += some.count * row_bytes;
  }
  return OkStatus();
}

Status DecodeWindow(const Offsets& offsets, const Window& window,
                    int64_t next_row, const RowDecoder& decoder,
                    const GatherSource& source, CopyBytes copy,
                    std::byte* out) {
  Status status;
  VisitRows(
      offsets, source.pad, window,
      [&](RowRange rows) {
        status.Update(copy.past_cache()
                          ? DecodePastCache(decoder, rows, next_row,
                                            source.row_bytes, copy, out)
                          : decoder.Decode(rows, next_row, out));
        out += rows.count * source.row_bytes;
      },
      [&](int64_t count) {
        copy(out, source.pad_value, source.pad_bytes,
             count * source.row_bytes / source.pad_bytes, 0);
        out += count * source.row_bytes;
      });
  return status;
}

// The failure of the lowest task, in whatever order they ran. Thread-safe.
class FirstFailure {
 public:
  void Report(int64_t task, Status status) {
    if (status.ok()) return;
    const Lock lock(mutex_);
    if (task > task_) return;
    task_ = task;
    status_ = std::move(status);
  }

  Status status() {
    const Lock lock(mutex_);
    return status_;
  }

 private:
  Mutex mutex_;
  int64_t task_ SLIDE_GUARDED_BY(mutex_) = INT64_MAX;
  Status status_ SLIDE_GUARDED_BY(mutex_);
};

}  // namespace

Status DecodeWindows(const Resources& resources, int64_t threads,
                     const Offsets& offsets, WindowList windows, int64_t count,
                     const RowDecoder& decoder, const GatherSource& source,
                     CopyBytes copy, std::byte* out) {
  const int64_t window_bytes = offsets.size() * source.row_bytes;
  const auto decode = [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const int64_t next_row =
          windows[std::min(i + 1, count - 1)].anchor + offsets.reach().lowest;
      TF_RETURN_IF_ERROR(DecodeWindow(offsets, windows[i], next_row, decoder,
                                      source, copy, out + i * window_bytes));
    }
    return OkStatus();
  };
  if (threads <= 1) return decode(0, count);

  const int64_t each = CopyTasks::kBytesPerTask / window_bytes + 1;
  FirstFailure failure;
  ShareWork(
      *resources.runner, threads - 1, (count + each - 1) / each,
      [&](int64_t task) {
        failure.Report(task, CatchOutOfMemory([&] {
                         return decode(task * each,
                                       std::min((task + 1) * each, count));
                       }));
      },
      resources.crew);
  return failure.status();
}

}  // namespace tf_sliding
