#ifndef TF_SLIDING_CC_KERNELS_ELEMENT_CONVERTED_ROWS_H_
#define TF_SLIDING_CC_KERNELS_ELEMENT_CONVERTED_ROWS_H_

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

  Status Decode(RowRange rows, int64_t next_row, std::byte* out) const override;
  // Writes only the values of one source.
  Status DecodeLane(size_t lane, RowRange rows, int64_t next_row,
                    std::byte* out) const;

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
