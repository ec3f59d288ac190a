#ifndef TF_SLIDING_CC_KERNELS_FILES_FILE_FIELD_H_
#define TF_SLIDING_CC_KERNELS_FILES_FILE_FIELD_H_

#include <algorithm>
#include <set>
#include <vector>

#include "cc/core/copying/blocks.h"
#include "cc/core/copying/piece.h"
#include "cc/core/geometry/anchors.h"
#include "cc/kernels/common/row_tensor.h"
#include "cc/kernels/common/values.h"
#include "cc/kernels/element/column_rows.h"
#include "cc/kernels/files/mapped_file.h"

namespace tf_sliding {

// One component of a table in files, as pieces that lie end to end from row 0
// on. Once they are added, it is immutable.
class FileField final : public ColumnRows, public RowDecoder {
 public:
  // `example` has the field's type and, after its first axis, a row's shape.
  static Status Make(const Tensor& example, FileField* field) {
    if (!IsPlain(example.dtype())) {
      return InvalidArgument("A file cannot hold values of type ",
                             DataTypeString(example.dtype()), ".");
    }
    RowTensor rows;
    SLIDE_TRY(rows.SetToChunk(example));
    field->dtype_ = example.dtype();
    for (int64_t extent : rows.row_shape().dim_sizes())
      field->row_extents_.push_back(extent);
    return JoinShape({}, rows.row_shape(), &field->row_shape_);
  }

  // Checks `piece` against the type and the file. `file` must outlive this.
  // So must `strides`, which has one for each axis of a row, or is null.
  Status Add(Piece piece, int64_t rows, const int64_t* strides,
             const MappedFile& file) {
    piece.layout = {row_extents_.data(), strides, row_shape_.dims()};
    // A tensor's booleans must be 0 or 1, and a file's may be any byte.
    if (dtype_ == tensorflow::DT_BOOL && piece.encoding == Encoding::kPlain)
      piece.encoding = Encoding::kBytes;
    if (!CanHold(piece, dtype_)) {
      return InvalidArgument(
          "Values of type ", DataTypeString(dtype_), " cannot have encoding ",
          static_cast<int64_t>(piece.encoding), " in ", file.path(), ".");
    }
    piece.value_bytes = ValueBytes(dtype_);
    const int64_t row_size = row_shape_.num_elements();
    if (rows < 1 || rows > kMaxRunRows - num_rows() ||
        !piece.Fits(rows, row_size, file.size())) {
      return InvalidArgument("The ", file.size(), " bytes of ", file.path(),
                             " do not hold ", rows, " rows of shape ",
                             row_shape_.DebugString(), " that lie ", piece.step,
                             " apart from ", piece.position, " on.");
    }
    is_plain_ &= piece.encoding == Encoding::kPlain && strides == nullptr &&
                 (rows == 1 || piece.step == row_size * piece.value_bytes);
    blocks_.push_back({num_rows(), num_rows() + rows, piece.Address(0)});
    pieces_.push_back(piece);
    files_.push_back(&file);
    return OkStatus();
  }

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
  bool IsCutLike(const FileField& other) const {
    return std::equal(blocks_.begin(), blocks_.end(), other.blocks_.begin(),
                      other.blocks_.end(), [](const Block& a, const Block& b) {
                        return a.end_row == b.end_row;
                      });
  }

  // Whether the rows lie as in a tensor, so that `blocks()` can be copied from.
  bool is_plain() const { return is_plain_; }
  BlockFinder blocks() const override {
    return {blocks_.data(), blocks_.data() + blocks_.size()};
  }
  const RowDecoder* decoder() const override {
    return is_plain_ ? nullptr : this;
  }
  const TensorShape* CommonShape() const override { return &row_shape_; }
  Status Decode(RowRange rows, int64_t next_row,
                std::byte* out) const override {
    const int64_t row_size = row_shape_.num_elements();
    Status status;
    blocks().ForEachPart(rows, [&](const Block& block, RowRange part) {
      const size_t index = &block - blocks_.data();
      const int64_t next = block.Holds(next_row) ? next_row : part.first;
      const TimeError error = pieces_[index].Decode(
          {part.first - block.first_row, part.count, part.stride}, row_size,
          out, next - block.first_row);
      if (error != TimeError::kNone)
        status.Update(BadTime(error, files_[index]->path(), part));
      out += part.count * row_size * pieces_[index].value_bytes;
    });
    return status;
  }

  // Tells the system that `rows` are about to be read.
  void WillRead(RowRange rows) const {
    blocks().ForEachPart(rows, [&](const Block& block, RowRange part) {
      const Piece& piece = pieces_[&block - blocks_.data()];
      if (piece.step <= 0 || piece.layout.strides != nullptr) return;
      MappedFile::WillRead(piece.Address(part.first - block.first_row),
                           piece.Address(part.last() - block.first_row,
                                         row_shape_.num_elements()));
    });
  }

 private:
  static bool CanHold(const Piece& piece, DataType dtype) {
    switch (piece.encoding) {
      case Encoding::kPlain:
        return true;
      case Encoding::kSwapped:
        return piece.tick > 1 && ValueBytes(dtype) % piece.tick == 0;
      case Encoding::kBits:
      case Encoding::kBytes:
        return dtype == tensorflow::DT_BOOL;
      case Encoding::kTicks64:
      case Encoding::kTicks32:
      case Encoding::kMonths:
      case Encoding::kRowNumber:
        return dtype == tensorflow::DT_INT64;
    }
    return false;
  }

  static Status BadTime(TimeError error, const std::string& path,
                        RowRange rows) {
    const bool is_missing = error == TimeError::kNotATime;
    return InvalidArgument(
        path,
        is_missing ? " has a missing time (NaT)"
                   : " has a time that does not fit int64 nanoseconds",
        ", between the positions ", rows.first, " and ", rows.last(), ". ",
        is_missing ? "Fill it, or pass dropna=True."
                   : "Convert it to a number.");
  }

  DataType dtype_ = tensorflow::DT_INVALID;
  TensorShape row_shape_;
  std::vector<int64_t> row_extents_;  // The same, for the pieces to point to.
  bool is_plain_ = true;
  // Parallel.
  std::vector<Block> blocks_;
  std::vector<Piece> pieces_;
  std::vector<const MappedFile*> files_;
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_FILES_FILE_FIELD_H_
