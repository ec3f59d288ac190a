#ifndef TF_SLIDING_CC_KERNELS_ELEMENT_COPY_WINDOWS_H_
#define TF_SLIDING_CC_KERNELS_ELEMENT_COPY_WINDOWS_H_

#include <algorithm>
#include <vector>

#include "cc/core/copying/copy_tasks.h"
#include "cc/core/copying/gather.h"
#include "cc/kernels/common/common.h"
#include "cc/kernels/common/values.h"
#include "cc/kernels/element/buffer_pool.h"
#include "cc/kernels/element/column_rows.h"
#include "cc/kernels/element/converted_rows.h"
#include "cc/kernels/element/selection.h"
#include "cc/kernels/element/threaded_copy.h"

namespace tf_sliding {

// Decoding writes all over its output, so a large one is built part by part
// in the cache, and then copied past it.
inline Status DecodePastCache(const RowDecoder& decoder, RowRange rows,
                              int64_t next_row, int64_t row_bytes,
                              CopyBytes copy, std::byte* out) {
  alignas(64) std::byte buffer[32 << 10];
  const int64_t most =
      sizeof buffer / row_bytes / RowDecoder::kBestRows * RowDecoder::kBestRows;
  if (most == 0) return decoder.Decode(rows, next_row, out);
  while (rows.count > 0) {
    const RowRange some{rows.first, std::min(most, rows.count), rows.stride};
    rows.first += some.count * rows.stride;
    rows.count -= some.count;
    SLIDE_TRY(
        decoder.Decode(some, rows.count > 0 ? rows.first : next_row, buffer));
    copy(out, buffer, row_bytes, some.count, row_bytes);
    out += some.count * row_bytes;
  }
  return OkStatus();
}

// As `Gather`, for rows that `decoder` must write.
inline Status DecodeWindows(const CopyTask& task, const RowDecoder& decoder,
                            const GatherSource& source, CopyBytes copy) {
  const int64_t row_bytes = source.row_bytes;
  std::byte* out = task.out;
  Status status;
  for (int64_t i = 0; i < task.count && status.ok(); ++i) {
    const int64_t next_row =
        task.windows[std::min(i + 1, task.count - 1)].anchor +
        task.offsets.reach().lowest;
    VisitRows(
        task.offsets, source.pad, task.windows[i],
        [&](RowRange rows) {
          status.Update(copy.past_cache()
                            ? DecodePastCache(decoder, rows, next_row,
                                              row_bytes, copy, out)
                            : decoder.Decode(rows, next_row, out));
          out += rows.count * row_bytes;
        },
        [&](int64_t count) {
          if (source.pad != Pad::kValue)
            return status.Update(MissingRow(task.windows[i].anchor));
          copy(out, source.pad_value, source.pad_bytes,
               count * row_bytes / source.pad_bytes, 0);
          out += count * row_bytes;
        });
  }
  return status;
}

// Runs the copy loop for one read, whose rows all have `row_shape`. A large
// copy is shared with the runtime's threads.
inline Status CopyWindows(const Resources& resources,
                          const Selection& selection, const Read& read,
                          Columns columns, const TensorShape& row_shape,
                          const CopyTask& whole, Footprint output) {
  const int64_t row_bytes = row_shape.num_elements() * ValueBytes(read.dtype);
  if (row_bytes == 0) return OkStatus();
  const ColumnRows& column = *columns[read.sources[0]];
  GatherSource source{column.blocks(), row_bytes, read.pad};
  if (read.pad == Pad::kValue) {
    const Tensor& pad = read.pad_value;
    if (pad.dims() > 0 && pad.shape() != row_shape) {
      return InvalidArgument("A pad of shape ", pad.shape().DebugString(),
                             " does not fit rows of shape ",
                             row_shape.DebugString(), ".");
    }
    source.pad_value = BytesOf(pad);
    source.pad_bytes = pad.NumElements() * ValueBytes(read.dtype);
  }
  const auto gather = [&](const CopyTask& task, auto copy) {
    return Gather(task.offsets, task.windows, task.count, source, copy,
                  task.out)
               ? OkStatus()
               : MissingRow(task.windows[0].anchor);
  };
  // Copying objects allocates, so it stays on this thread.
  if (!IsPlain(read.dtype))
    return WithCopier(read.dtype,
                      [&](auto copy) { return gather(whole, copy); });

  std::vector<Block> blocks;
  if (resources.side_work != nullptr) {
    // The side work changes the column's own list.
    blocks.assign(source.blocks.begin(), source.blocks.end());
    source.blocks = {blocks.data(), blocks.data() + blocks.size()};
  }
  ConvertedRows converted(read.dtype,
                          row_shape.num_elements() / read.sources.size());
  for (size_t lane = 0; lane < read.converters.size(); ++lane) {
    const int i = read.sources[lane];
    converted.AddLane(*columns[i], selection.columns[i].dtype,
                      read.converters[lane]);
  }
  const RowDecoder* decoder = read.converts() ? &converted : column.decoder();
  // Decoded rows get past the cache only by a second copy, which costs more.
  const bool scattered = whole.windows.shift() == 0 && decoder == nullptr;
  const CopyBytes copy(output.IsPastCache(scattered));
  const auto copy_task = [&](const CopyTask& task) {
    if (decoder == nullptr) return gather(task, copy);
    const KeepSubnormals keep(read.converts() ||
                              selection.columns[read.sources[0]].widens_floats);
    return DecodeWindows(task, *decoder, source, copy);
  };
  const int64_t bytes = whole.count * read.offsets.size() * row_bytes;
  if (!IsWorthSharing(bytes, resources)) return copy_task(whole);
  const CopyTasks tasks(whole, source.row_bytes);
  return ShareCopy(resources, bytes, decoder != nullptr, tasks.size(),
                   [&](int64_t i) { return copy_task(tasks[i]); });
}

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_ELEMENT_COPY_WINDOWS_H_
