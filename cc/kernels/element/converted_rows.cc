#include "cc/kernels/element/converted_rows.h"

#include <algorithm>
#include <vector>

#include "cc/kernels/common/values.h"

namespace tf_sliding {
namespace {

// A buffer that stays in the fastest cache.
constexpr int64_t kBufferBytes = 8 << 10;

}  // namespace

template <typename Use>
Status ConvertedRows::ForEachSpan(int column, RowRange rows, int64_t next_row,
                                  Use use) const {
  const int64_t row_bytes =
      row_size_ * ValueBytes(selection_.columns[column].dtype);
  const RowDecoder* decoder = columns_[column]->decoder();
  BlockFinder blocks = columns_[column]->blocks();
  alignas(64) std::byte small[kBufferBytes];
  std::vector<tensorflow::complex128> large;  // Aligned for any value.
  while (rows.count > 0) {
    RowRange some{rows.first,
                  std::clamp<int64_t>(kBufferBytes / row_bytes, 1, rows.count),
                  rows.stride};
    const std::byte* values = small;
    if (decoder != nullptr) {
      if (row_bytes > kBufferBytes)
        large.resize(row_bytes / sizeof large[0] + 1);
      std::byte* buffer =
          large.empty() ? small : reinterpret_cast<std::byte*>(large.data());
      SLIDE_TRY(decoder->Decode(some, next_row, buffer));
      values = buffer;
    } else {
      const Block* block = blocks.Find(rows.first);
      if (block == nullptr) return MissingRow(rows.first);
      some.count = CountInside(rows.stride == 1 ? rows : some, block->first_row,
                               block->end_row);
      const std::byte* first =
          block->data + (rows.first - block->first_row) * row_bytes;
      if (rows.stride == 1 || some.count == 1) {
        values = first;
      } else {
        CopyBytes()(small, first, row_bytes, some.count,
                    rows.stride * row_bytes);
      }
      // The next window may lie anywhere, and take long to arrive.
      const int64_t ahead =
          std::min(some.count, block->end_row - next_row) * row_bytes;
      for (int64_t i = 0;
           block->Holds(next_row) && i < std::min(ahead, kBufferBytes); i += 64)
        __builtin_prefetch(block->data +
                           (next_row - block->first_row) * row_bytes + i);
    }
    SLIDE_TRY(use(values, some.count * row_size_));
    rows.first += some.count * rows.stride;
    rows.count -= some.count;
  }
  return OkStatus();
}

Status ConvertedRows::Decode(RowRange rows, int64_t next_row,
                             std::byte* out) const {
  const int64_t lanes = read_.sources.size();
  const int64_t value_bytes = ValueBytes(read_.dtype);
  for (int64_t lane = 0; lane < lanes; ++lane) {
    const int column = read_.sources[lane];
    const Converter convert = read_.converters[lane];
    std::byte* to = out + lane * value_bytes;
    const auto write = [&](const std::byte* values, int64_t count) {
      if (lanes == 1)
        return convert(values, count,
                       std::exchange(to, to + count * value_bytes));
      alignas(64) std::byte converted[kBufferBytes];
      const int64_t stored_bytes = ValueBytes(selection_.columns[column].dtype);
      for (int64_t done = 0, some; done < count; done += some) {
        some = std::min(count - done, kBufferBytes / value_bytes);
        SLIDE_TRY(convert(values + done * stored_bytes, some, converted));
        read_.lane_writer(converted, some, lanes, to);
        to += some * lanes * value_bytes;
      }
      return OkStatus();
    };
    SLIDE_TRY(ForEachSpan(column, rows, next_row, write));
  }
  return OkStatus();
}

}  // namespace tf_sliding
