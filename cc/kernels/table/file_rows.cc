#include <algorithm>
#include <deque>
#include <map>
#include <set>
#include <vector>

#include "cc/kernels/common/int_vector.h"
#include "cc/kernels/common/row_tensor.h"
#include "cc/kernels/common/values.h"
#include "cc/kernels/files/file_column.h"
#include "cc/kernels/files/file_set.h"
#include "cc/kernels/table/rows.h"

namespace tf_sliding {
namespace {

// A value for each table, stored at the first row of each of its runs.
class StaticColumn final : public ColumnRows {
 public:
  Status Set(const Tensor& values, absl::Span<const int64_t> table_ends,
             const TableRuns& runs) {
    SLIDE_TRY(values_.SetToChunk(values));
    if (table_ends.empty() ||
        values_.num_rows() != static_cast<int64_t>(table_ends.size()) ||
        table_ends.back() != runs.num_rows()) {
      return InvalidArgument("A static component needs a value for each of ",
                             table_ends.size(), " tables, which end at row ",
                             runs.num_rows(), ". It has ", values_.num_rows(),
                             ".");
    }
    int64_t begin = 0, table = 0;
    for (int64_t end : runs.ends()) {
      while (table_ends[table] <= begin) ++table;
      blocks_.push_back({begin, begin + 1, values_.row(table)});
      begin = end;
    }
    return OkStatus();
  }

  BlockFinder blocks() const override {
    return {blocks_.data(), blocks_.data() + blocks_.size()};
  }
  const TensorShape* CommonShape() const override {
    return &values_.row_shape();
  }
  const TensorShape& RowShape(const Block&) const override {
    return values_.row_shape();
  }

 private:
  RowTensor values_;
  std::vector<Block> blocks_;
};

class FileRows final : public TableRows {
 public:
  FileRows(IntVector row_strides, Reach reach)
      : row_strides_(std::move(row_strides)), reach_(reach) {}

  Status Open(const FileInputs& files) {
    return OpenFileSet(files.id, files.specs, &files_);
  }

  Status AddField(int component, const Tensor& example) {
    return fields_.count(component)
               ? OkStatus()
               : FileField::Make(example, &fields_[component]);
  }

  Status AddPiece(absl::Span<const int64_t> numbers) {
    const int64_t component = numbers[0], index = numbers[1], rows = numbers[2];
    const auto field = fields_.find(component);
    if (field == fields_.end() ||
        static_cast<size_t>(index) >= files_->size()) {
      return InvalidArgument("A piece names component ", component,
                             " and file ", index,
                             ". The first must be read, and the second below ",
                             files_->size(), ".");
    }
    const MappedFile& file = (*files_)[index];
    const int64_t origin = numbers.size() > 7 ? numbers[7] : 0;
    const Piece piece{file.data(), numbers[3], numbers[4], Encoding{numbers[5]},
                      numbers[6],  origin,     0};
    const int64_t first_stride = numbers.size() > 8 ? numbers[8] : -1;
    const int64_t num_strides = row_strides_.values().size();
    if (first_stride < 0) return field->second.Add(piece, rows, nullptr, file);
    if (first_stride >= num_strides ||
        field->second.row_shape().dims() > num_strides - first_stride) {
      return InvalidArgument("A piece has its strides from number ",
                             first_stride, " on, but there are ", num_strides,
                             ".");
    }
    return field->second.Add(piece, rows, &row_strides_.values()[first_stride],
                             file);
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
    fields_of_columns_.push_back(fields);
    columns_.push_back(
        &owned_.emplace_back(column, std::move(fields), std::move(shape)));
    return OkStatus();
  }

  Status AddStatic(const Tensor& values, const IntVector& table_ends,
                   const TableRuns& runs) {
    columns_.push_back(&statics_.emplace_back());
    fields_of_columns_.emplace_back();
    return statics_.back().Set(values, table_ends.values(), runs);
  }

  Columns columns() const override { return columns_; }
  bool on_disk() const override { return true; }

  Status CheckUnchanged() const override {
    for (const MappedFile& file : *files_) SLIDE_TRY(file.CheckUnchanged());
    return OkStatus();
  }

  Status CheckUnchanged(WindowList windows, int64_t count) const override {
    std::set<const MappedFile*> used;
    for (int64_t i = 0; i < count; ++i) {
      const Window window = windows[i];
      const int64_t first =
          std::max(window.anchor + reach_.lowest, window.run_begin);
      const int64_t end =
          std::min(window.anchor + reach_.highest + 1, window.run_end);
      for (const auto& entry : fields_) {
        const FileField& field = entry.second;
        field.blocks().ForEachPart({first, end - first, 1},
                                   [&](const Block&, RowRange part) {
                                     used.insert(&field.FileOf(part.first));
                                   });
      }
    }
    for (const MappedFile* file : used) SLIDE_TRY(file->CheckUnchanged());
    return OkStatus();
  }

  void WillRead(int column, int64_t begin, int64_t end) const override {
    for (const FileField* field : fields_of_columns_[column])
      field->WillRead(begin, end);
  }

 private:
  // Each points into those before it.
  const IntVector row_strides_;
  const Reach reach_;  // Of all reads, and of the anchor.
  std::shared_ptr<const FileSet> files_;
  std::map<int64_t, FileField> fields_;  // By component.
  std::deque<FileColumn> owned_;
  std::deque<StaticColumn> statics_;
  std::vector<const ColumnRows*> columns_;
  std::vector<std::vector<const FileField*>> fields_of_columns_;
};

}  // namespace

Status MakeFileRows(const FileInputs& files,
                    const tensorflow::OpInputList& components,
                    Selection& selection, const TableRuns& runs,
                    std::unique_ptr<const TableRows>* rows) {
  const absl::Span<const int64_t> pieces = files.pieces.values();
  const size_t width = files.numbers_per_piece;
  if (pieces.size() % width != 0 || (pieces.empty() && !files.specs.empty())) {
    return InvalidArgument("The files need pieces, with ", width,
                           " numbers for each, but there are ", pieces.size(),
                           " numbers.");
  }

  Reach reach;
  for (const Read& read : selection.reads) reach.Include(read.offsets.reach());
  auto result = std::make_unique<FileRows>(files.row_strides, reach);
  SLIDE_TRY(result->Open(files));
  for (Column& column : selection.columns) {
    const std::vector<int>& statics = files.static_components;
    column.is_static =
        !column.stacked() &&
        std::count(statics.begin(), statics.end(), column.components[0]) > 0;
    if (column.is_static) continue;
    for (int i : column.components)
      SLIDE_TRY(result->AddField(i, components[i]));
  }
  for (size_t i = 0; i < pieces.size(); i += width)
    SLIDE_TRY(result->AddPiece(pieces.subspan(i, width)));
  for (const Column& column : selection.columns) {
    SLIDE_TRY(column.is_static
                  ? result->AddStatic(components[column.components[0]],
                                      files.table_ends, runs)
                  : result->AddColumn(column, runs.num_rows()));
  }
  *rows = std::move(result);
  return OkStatus();
}

}  // namespace tf_sliding
