#ifndef TF_SLIDING_CC_KERNELS_FILES_FILE_COLUMN_H_
#define TF_SLIDING_CC_KERNELS_FILES_FILE_COLUMN_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "cc/core/copying/transpose.h"
#include "cc/kernels/element/converted_rows.h"
#include "cc/kernels/element/selection.h"
#include "cc/kernels/files/file_field.h"

namespace tf_sliding {

// Several fields in files, which are stacked as they are read.
class FileColumn final : public ColumnRows, public RowDecoder {
 public:
  // The fields are complete, have one shape and number of rows, and outlive
  // this.
  FileColumn(const Column& column, std::vector<const FileField*> fields,
             TensorShape row_shape);

  BlockFinder blocks() const override { return {nullptr, nullptr}; }
  const RowDecoder* decoder() const override { return this; }
  const TensorShape* CommonShape() const override { return &row_shape_; }
  Status Decode(RowRange rows, int64_t next_row, std::byte* out) const override;

 private:
  void TransposeRows(RowRange rows, int64_t next_row, std::byte* out) const;

  const TensorShape row_shape_;
  const int64_t num_lanes_;
  const int64_t value_bytes_;
  ConvertedRows by_lane_;

  // Lanes that lie in the files as they are needed, and in pieces of the same
  // rows, are transposed at once. This is one of them, or null if that is not
  // done.
  const FileField* guide_ = nullptr;
  // For each of its pieces, where each lane begins. It stands in for the
  // others, which are then written one by one.
  std::vector<const std::byte*> lane_starts_;
  std::vector<size_t> other_lanes_;
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_FILES_FILE_COLUMN_H_
