#ifndef TF_SLIDING_CC_KERNELS_ELEMENT_CONVERTED_ROWS_H_
#define TF_SLIDING_CC_KERNELS_ELEMENT_CONVERTED_ROWS_H_

#include <algorithm>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "cc/kernels/common/values.h"
#include "cc/kernels/element/column_rows.h"
#include "cc/kernels/element/conversion.h"

namespace tf_sliding {

// The rows of some sources, converted to one type as they are copied. Several
// are stacked on a new last axis. The caller sees to `KeepSubnormals`.
class ConvertedRows final : public RowDecoder {
 public:
  // Each row that is asked for has `row_size` values in each source.
  ConvertedRows(DataType dtype, int64_t row_size)
      : value_bytes_(ValueBytes(dtype)), row_size_(row_size) {}

  // `source` holds values of `stored`, and must outlive this object.
  void AddLane(const ColumnRows& source, DataType stored, Converter convert) {
    lanes_.push_back({&source, row_size_ * ValueBytes(stored), convert});
  }

  Status Decode(RowRange rows, int64_t next_row,
                std::byte* out) const override {
    for (size_t lane = 0; lane < lanes_.size(); ++lane)
      SLIDE_TRY(DecodeLane(lane, rows, next_row, out));
    return OkStatus();
  }

  // Writes only the values of one source.
  Status DecodeLane(size_t lane, RowRange rows, int64_t next_row,
                    std::byte* out) const {
    // A buffer that stays in the fastest cache.
    constexpr int64_t kBufferBytes = 8 << 10;
    const auto [source, row_bytes, convert] = lanes_[lane];
    const RowDecoder* decoder = source->decoder();
    BlockFinder blocks = source->blocks();
    out += lane * value_bytes_;
    alignas(64) std::byte small[kBufferBytes];
    std::vector<tensorflow::complex128> large;  // Aligned for any value.
    while (rows.count > 0) {
      RowRange some{
          rows.first,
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
        some.count = CountInside(rows.stride == 1 ? rows : some,
                                 block->first_row, block->end_row);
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
             block->Holds(next_row) && i < std::min(ahead, kBufferBytes);
             i += 64)
          __builtin_prefetch(block->data +
                             (next_row - block->first_row) * row_bytes + i);
      }
      SLIDE_TRY(convert(values, some.count * row_size_, lanes_.size(), out));
      out += some.count * row_size_ * lanes_.size() * value_bytes_;
      rows.first += some.count * rows.stride;
      rows.count -= some.count;
    }
    return OkStatus();
  }

 private:
  struct Lane {
    const ColumnRows* source;
    int64_t row_bytes;
    Converter convert;
  };

  const int64_t value_bytes_;
  const int64_t row_size_;
  absl::InlinedVector<Lane, 4> lanes_;
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_ELEMENT_CONVERTED_ROWS_H_
