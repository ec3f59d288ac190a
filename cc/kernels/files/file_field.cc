#include "cc/kernels/files/file_field.h"

#include <algorithm>

#include "cc/core/geometry/anchors.h"
#include "cc/kernels/common/row_tensor.h"
#include "cc/kernels/common/values.h"

namespace tf_sliding {
namespace {

bool CanHold(const Piece& piece, DataType dtype) {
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

Status BadTime(TimeError error, const std::string& path, RowRange rows) {
  const bool is_missing = error == TimeError::kNotATime;
  return InvalidArgument(
      path,
      is_missing ? " has a missing time (NaT)"
                 : " has a time that does not fit int64 nanoseconds",
      ", between the positions ", rows.first, " and ", rows.last(), ". ",
      is_missing ? "Fill it, or pass dropna=True." : "Convert it to a number.");
}

}  // namespace

Status FileField::Make(const Tensor& example, FileField* field) {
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

Status FileField::Add(Piece piece, int64_t rows, const int64_t* strides,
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

bool FileField::IsCutLike(const FileField& other) const {
  return std::equal(blocks_.begin(), blocks_.end(), other.blocks_.begin(),
                    other.blocks_.end(), [](const Block& a, const Block& b) {
                      return a.end_row == b.end_row;
                    });
}

Status FileField::Decode(RowRange rows, int64_t next_row,
                         std::byte* out) const {
  const int64_t row_size = row_shape_.num_elements();
  Status status;
  blocks().ForEachPart(rows, [&](const Block& block, RowRange part) {
    const size_t index = &block - blocks_.data();
    const int64_t next = block.Holds(next_row) ? next_row : part.first;
    const TimeError error = pieces_[index].Decode(
        {part.first - block.first_row, part.count, part.stride}, row_size, out,
        next - block.first_row);
    if (error != TimeError::kNone)
      status.Update(BadTime(error, files_[index]->path(), part));
    out += part.count * row_size * pieces_[index].value_bytes;
  });
  return status;
}

void FileField::WillRead(RowRange rows) const {
  blocks().ForEachPart(rows, [&](const Block& block, RowRange part) {
    const Piece& piece = pieces_[&block - blocks_.data()];
    if (piece.step <= 0 || piece.layout.strides != nullptr) return;
    MappedFile::WillRead(piece.Address(part.first - block.first_row),
                         piece.Address(part.last() - block.first_row,
                                       row_shape_.num_elements()));
  });
}

}  // namespace tf_sliding
