#include "cc/kernels/table/file_rows.h"

#include <algorithm>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cc/kernels/shared/values.h"
#include "cc/kernels/table/file_column.h"
#include "cc/kernels/table/int_vector.h"
#include "cc/kernels/table/mapped_file.h"

namespace tf_sliding {
namespace {

constexpr char kFiles[] = "files_entry";
constexpr char kFileSizes[] = "file_sizes_entry";
constexpr char kPieces[] = "pieces_entry";
constexpr size_t kNumbersPerPiece = 7;

class FileRows final : public TableRows {
 public:
  Status OpenFiles(const Tensor& names, absl::Span<const int64_t> sizes) {
    const int64_t count = sizes.size();
    if (names.dtype() != tensorflow::DT_STRING ||
        names.shape() != TensorShape({count, 2})) {
      return InvalidArgument(
          kFiles, " must name a path and a header for each of ", count,
          " sizes, got ", DataTypeString(names.dtype()), " of shape ",
          names.shape().DebugString(), ".");
    }
    const auto texts = names.unaligned_flat<tstring>();
    files_.resize(count);
    for (int64_t i = 0; i < count; ++i) {
      files_[i].path = texts(2 * i);
      TF_RETURN_IF_ERROR(MappedFile::Open(files_[i].path, sizes[i],
                                          texts(2 * i + 1), &files_[i].map));
    }
    return OkStatus();
  }

  Status AddField(int component, const Tensor& example) {
    return FileField::Make(example, &fields_[component]);
  }

  Status AddPiece(const int64_t* numbers) {
    const int64_t component = numbers[0], index = numbers[1], rows = numbers[2];
    const auto field = fields_.find(component);
    if (field == fields_.end() || static_cast<size_t>(index) >= files_.size()) {
      return InvalidArgument("A piece names component ", component,
                             " and file ", index,
                             ". The first must be read, and the second below ",
                             files_.size(), ".");
    }
    const File& file = files_[index];
    const Piece piece{file.map->data(),     numbers[3], numbers[4],
                      Encoding{numbers[5]}, numbers[6], 0};
    return field->second.Add(piece, rows, file.map->size(), file.path);
  }

  Status AddColumn(const Column& column, int64_t num_rows) {
    std::vector<const FileField*> fields;
    TensorShape shape = fields_[column.components[0]].row_shape();
    for (int component : column.components) {
      const FileField& field = *fields.emplace_back(&fields_[component]);
      if (field.num_rows() != num_rows || field.row_shape() != shape) {
        return InvalidArgument(
            "Component ", component, " has ", field.num_rows(),
            " rows of shape ", field.row_shape().DebugString(), ", but needs ",
            num_rows, " of shape ", shape.DebugString(), ".");
      }
    }
    if (column.stacked())
      TF_RETURN_IF_ERROR(shape.AddDimWithStatus(fields.size()));
    columns_.push_back(
        &owned_.emplace_back(column, std::move(fields), std::move(shape)));
    return OkStatus();
  }

  Columns columns() const override { return columns_; }
  bool on_disk() const override { return true; }

  Status CheckWhole() const override {
    for (const File& file : files_)
      TF_RETURN_IF_ERROR(file.map->CheckWhole(file.path));
    return OkStatus();
  }

  void WillRead(int column, int64_t begin, int64_t end) const override {
    for (const FileField* field : owned_[column].fields())
      field->WillRead(begin, end);
  }

 private:
  struct File {
    std::string path;
    std::shared_ptr<const MappedFile> map;
  };

  // Each points into the one before it.
  std::vector<File> files_;
  std::map<int64_t, FileField> fields_;  // By component.
  std::deque<FileColumn> owned_;
  std::vector<const ColumnRows*> columns_;
};

}  // namespace

Status ParseFileRows(tensorflow::OpKernelContext* ctx,
                     const tensorflow::OpInputList& components,
                     const Selection& selection, int64_t num_rows,
                     std::unique_ptr<const TableRows>* rows) {
  const Tensor* names;
  std::optional<IntVector> sizes, pieces;
  TF_RETURN_IF_ERROR(FindEntry(ctx, kFiles, &names));
  if (names == nullptr) return OkStatus();
  TF_RETURN_IF_ERROR(IntVector::ParseNamed(ctx, kFileSizes, &sizes));
  TF_RETURN_IF_ERROR(IntVector::ParseNamed(ctx, kPieces, &pieces));
  if (!sizes || !pieces || pieces->values().size() % kNumbersPerPiece != 0) {
    return InvalidArgument(kFiles, " needs ", kFileSizes, ", and ", kPieces,
                           " with ", kNumbersPerPiece,
                           " numbers for each piece.");
  }

  auto result = std::make_unique<FileRows>();
  TF_RETURN_IF_ERROR(result->OpenFiles(*names, sizes->values()));
  for (const Column& column : selection.columns) {
    for (int i : column.components)
      TF_RETURN_IF_ERROR(result->AddField(i, components[i]));
  }
  for (size_t i = 0; i < pieces->values().size(); i += kNumbersPerPiece) {
    TF_RETURN_IF_ERROR(result->AddPiece(&pieces->values()[i]));
  }
  for (const Column& column : selection.columns) {
    TF_RETURN_IF_ERROR(result->AddColumn(column, num_rows));
  }
  *rows = std::move(result);
  return OkStatus();
}

}  // namespace tf_sliding
