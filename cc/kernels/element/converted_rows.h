#ifndef TF_SLIDING_CC_KERNELS_ELEMENT_CONVERTED_ROWS_H_
#define TF_SLIDING_CC_KERNELS_ELEMENT_CONVERTED_ROWS_H_

#include "cc/kernels/element/column_rows.h"
#include "cc/kernels/element/selection.h"

namespace tf_sliding {

// The rows of a read that has a `dtype`, converted as they are copied.
class ConvertedRows final : public RowDecoder {
 public:
  // Each row that is asked for has `row_size` values in each of the read's
  // sources. The arguments must outlive this object.
  ConvertedRows(const Selection& selection, const Read& read, Columns columns,
                int64_t row_size)
      : selection_(selection),
        read_(read),
        columns_(columns),
        row_size_(row_size) {}

  Status Decode(RowRange rows, int64_t next_row, std::byte* out) const override;

 private:
  // Calls `use(values, count)` for the values of `rows` in one source, in
  // order.
  template <typename Use>
  Status ForEachSpan(int column, RowRange rows, int64_t next_row,
                     Use use) const;

  const Selection& selection_;
  const Read& read_;
  const Columns columns_;
  const int64_t row_size_;
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_ELEMENT_CONVERTED_ROWS_H_
