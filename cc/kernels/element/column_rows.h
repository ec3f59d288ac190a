#ifndef TF_SLIDING_CC_KERNELS_ELEMENT_COLUMN_ROWS_H_
#define TF_SLIDING_CC_KERNELS_ELEMENT_COLUMN_ROWS_H_

#include "cc/core/copying/blocks.h"
#include "cc/kernels/common/common.h"

namespace tf_sliding {

// Writes rows that do not lie anywhere as a tensor holds them. Thread-safe.
class RowDecoder {
 public:
  // A multiple of so many rows at once is the quickest.
  static constexpr int64_t kBestRows = 16;

  virtual ~RowDecoder() = default;

  // Writes `rows` side by side at `out`. `next_row`, which need not exist, is a
  // guess at where the next call begins.
  virtual Status Decode(RowRange rows, int64_t next_row,
                        std::byte* out) const = 0;
};

// The rows of one column, as the copy loop reads them. Streams and tables hold
// their rows in different ways, and meet here.
class ColumnRows {
 public:
  virtual ~ColumnRows() = default;

  virtual BlockFinder blocks() const = 0;

  // If not null, it stands in for `blocks()`, and the rows have a common shape.
  virtual const RowDecoder* decoder() const { return nullptr; }
  // The shape of every row. Null if there are none, or they may differ.
  virtual const TensorShape* CommonShape() const = 0;
  // The shape of the rows in one of `blocks()`.
  virtual const TensorShape& RowShape(const Block&) const {
    return *CommonShape();
  }
};

// The error for a row that a window reads, and that its column lacks.
inline Status MissingRow(int64_t near_row) {
  return DataLoss("The window at row ", near_row,
                  " reads a row that is not held.");
}

inline Status UnlikeFields(const TensorShape& one, const TensorShape& other) {
  return InvalidArgument("The fields of a list must have one shape, got ",
                         one.DebugString(), " and ", other.DebugString(), ".");
}

// The rows of each of a selection's columns.
using Columns = absl::Span<const ColumnRows* const>;

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_ELEMENT_COLUMN_ROWS_H_
