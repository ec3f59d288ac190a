#ifndef TF_SLIDING_CC_KERNELS_FILES_FILE_FIELD_H_
#define TF_SLIDING_CC_KERNELS_FILES_FILE_FIELD_H_

#include <memory>
#include <set>
#include <vector>

#include "cc/core/copying/blocks.h"
#include "cc/core/copying/piece.h"
#include "cc/kernels/common/common.h"
#include "cc/kernels/element/column_rows.h"
#include "cc/kernels/element/selection.h"
#include "cc/kernels/files/mapped_file.h"

namespace tf_sliding {

// One component of a table in files, as pieces that lie end to end from row 0
// on. Once they are added, it is immutable.
class FileField final : public ColumnRows, public RowDecoder {
 public:
  // `example` has the field's type and, after its first axis, a row's shape.
  static Status Make(const Tensor& example, FileField* field);

  // Checks `piece` against the type and the file. `file` must outlive this.
  // So must `strides`, which has one for each axis of a row, or is null.
  Status Add(Piece piece, int64_t rows, const int64_t* strides,
             const MappedFile& file);

  int64_t num_rows() const {
    return blocks_.empty() ? 0 : blocks_.back().end_row;
  }
  DataType dtype() const { return dtype_; }
  const TensorShape& row_shape() const { return row_shape_; }

  // Adds the files that hold `rows`.
  void FindFiles(RowRange rows, std::set<const MappedFile*>* files) const {
    blocks().ForEachPart(rows, [&](const Block& block, RowRange) {
      files->insert(files_[&block - blocks_.data()]);
    });
  }

  // The rows of each piece, and whether `other` has pieces of the same rows.
  const std::vector<Block>& piece_rows() const { return blocks_; }
  bool IsCutLike(const FileField& other) const;

  // Whether the rows lie as in a tensor, so that `blocks()` can be copied from.
  bool is_plain() const { return is_plain_; }
  BlockFinder blocks() const override {
    return {blocks_.data(), blocks_.data() + blocks_.size()};
  }
  const RowDecoder* decoder() const override {
    return is_plain_ ? nullptr : this;
  }
  const TensorShape* CommonShape() const override { return &row_shape_; }
  Status Decode(RowRange rows, int64_t next_row, std::byte* out) const override;

  // Tells the system that `rows` are about to be read.
  void WillRead(RowRange rows) const;

 private:
  DataType dtype_ = tensorflow::DT_INVALID;
  TensorShape row_shape_;
  std::vector<int64_t> row_extents_;  // The same, for the pieces to point to.
  bool is_plain_ = true;
  // Parallel.
  std::vector<Block> blocks_;
  std::vector<Piece> pieces_;
  std::vector<const MappedFile*> files_;
};

// Several fields, stacked as they are read. They are complete, have one shape
// and number of rows, and outlive the result.
std::unique_ptr<ColumnRows> StackFields(
    const Column& column, const std::vector<const FileField*>& fields,
    const TensorShape& row_shape);

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_FILES_FILE_FIELD_H_
