#include <algorithm>
#include <deque>
#include <map>
#include <set>
#include <vector>

#include "cc/kernels/common/int_vector.h"
#include "cc/kernels/common/values.h"
#include "cc/kernels/files/file_column.h"
#include "cc/kernels/files/mapped_file.h"
#include "cc/kernels/table/rows.h"

namespace tf_sliding {
namespace {

class FileRows final : public TableRows {
 public:
  Status AddFile(FileSpec spec) {
    return files_.emplace_back(std::move(spec)).Open();
  }

  Status AddField(int component, const Tensor& example) {
    return FileField::Make(example, &fields_[component]);
  }

  Status AddPiece(absl::Span<const int64_t> numbers) {
    const int64_t component = numbers[0], index = numbers[1], rows = numbers[2];
    const auto field = fields_.find(component);
    if (field == fields_.end() || static_cast<size_t>(index) >= files_.size()) {
      return InvalidArgument("A piece names component ", component,
                             " and file ", index,
                             ". The first must be read, and the second below ",
                             files_.size(), ".");
    }
    const MappedFile& file = files_[index];
    const int64_t origin = numbers.size() > 7 ? numbers[7] : 0;
    const Piece piece{file.data(), numbers[3], numbers[4], Encoding{numbers[5]},
                      numbers[6],  origin,     0};
    return field->second.Add(piece, rows, file);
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
    if (column.stacked()) SLIDE_TRY(shape.AddDimWithStatus(fields.size()));
    columns_.push_back(
        &owned_.emplace_back(column, std::move(fields), std::move(shape)));
    return OkStatus();
  }

  Columns columns() const override { return columns_; }
  bool on_disk() const override { return true; }

  Status CheckUnchanged() const override {
    for (const MappedFile& file : files_) SLIDE_TRY(file.CheckUnchanged());
    return OkStatus();
  }

  Status CheckUnchanged(WindowList windows, int64_t count) const override {
    // A window lies in one table, so in the files that hold its anchor.
    std::set<const MappedFile*> used;
    for (const auto& [component, field] : fields_) {
      for (int64_t i = 0; i < count; ++i)
        used.insert(&field.FileOf(windows[i].anchor));
    }
    for (const MappedFile* file : used) SLIDE_TRY(file->CheckUnchanged());
    return OkStatus();
  }

  void WillRead(int column, int64_t begin, int64_t end) const override {
    for (const FileField* field : owned_[column].fields())
      field->WillRead(begin, end);
  }

 private:
  // Each points into the one before it.
  std::deque<MappedFile> files_;
  std::map<int64_t, FileField> fields_;  // By component.
  std::deque<FileColumn> owned_;
  std::vector<const ColumnRows*> columns_;
};

}  // namespace

Status MakeFileRows(const FileInputs& files,
                    const tensorflow::OpInputList& components,
                    const Selection& selection, int64_t num_rows,
                    std::unique_ptr<const TableRows>* rows) {
  const absl::Span<const int64_t> pieces = files.pieces.values();
  const size_t width = files.numbers_per_piece;
  if (pieces.size() % width != 0 || (pieces.empty() && !files.specs.empty())) {
    return InvalidArgument("The files need pieces, with ", width,
                           " numbers for each, but there are ", pieces.size(),
                           " numbers.");
  }

  auto result = std::make_unique<FileRows>();
  for (const FileSpec& spec : files.specs) SLIDE_TRY(result->AddFile(spec));
  for (const Column& column : selection.columns) {
    for (int i : column.components)
      SLIDE_TRY(result->AddField(i, components[i]));
  }
  for (size_t i = 0; i < pieces.size(); i += width)
    SLIDE_TRY(result->AddPiece(pieces.subspan(i, width)));
  for (const Column& column : selection.columns) {
    SLIDE_TRY(result->AddColumn(column, num_rows));
  }
  *rows = std::move(result);
  return OkStatus();
}

}  // namespace tf_sliding
