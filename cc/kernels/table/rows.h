#ifndef TF_SLIDING_CC_KERNELS_TABLE_ROWS_H_
#define TF_SLIDING_CC_KERNELS_TABLE_ROWS_H_

#include <algorithm>
#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "cc/kernels/common/row_tensor.h"
#include "cc/kernels/element/column_rows.h"
#include "cc/kernels/element/selection.h"
#include "cc/kernels/files/file_column.h"
#include "cc/kernels/files/file_field.h"
#include "cc/kernels/files/file_set.h"
#include "cc/kernels/table/runs.h"

namespace tf_sliding {

// A table's files, and where the rows lie in them, as cc/ops/slide_ops.cc says.
struct FileInputs {
  std::shared_ptr<const FileSet> files;  // Null if the rows are in memory.
  IntVector pieces;
  size_t numbers_per_piece = 9;
  IntVector row_strides;
  std::vector<int> static_components;
  IntVector table_ends;
};

// Where a table's rows are. They count from 0 through all runs. Immutable once
// it is set.
class TableRows {
 public:
  // For rows in files, `components` give only the types and shapes, unless they
  // are static. It marks the columns of those as such.
  Status Set(const tensorflow::OpInputList& components, FileInputs files,
             const TableRuns& runs, Selection& selection) {
    inputs_ = std::move(files);
    if (inputs_.files) SLIDE_TRY(FindFields(components, selection));
    for (const Column& column : selection.columns) {
      SLIDE_TRY(
          inputs_.files && !column.is_static
              ? AddFileColumn(column, runs.num_rows())
              : AddTensor(column, components[column.components[0]], runs));
    }
    return OkStatus();
  }

  // The rows of each of the selection's columns.
  Columns columns() const { return columns_; }
  // Null if the rows are in memory.
  const FileSet* files() const { return inputs_.files.get(); }

  // Fails if a file has changed that holds some rows of these windows.
  Status CheckFilesOf(WindowList windows, int64_t count, Reach reach) const {
    std::set<const MappedFile*> used;
    for (int64_t i = 0; i < count; ++i) {
      for (const auto& entry : fields_)
        entry.second.FindFiles(windows[i].Rows(reach), &used);
    }
    for (const MappedFile* file : used) SLIDE_TRY(file->CheckUnchanged());
    return OkStatus();
  }

  // Starts to fetch some rows of a column in files.
  void WillRead(const Column& column, RowRange rows) const {
    if (column.is_static) return;
    for (int i : column.components) fields_.at(i).WillRead(rows);
  }

 private:
  // Rows that the op was given as a tensor.
  struct TensorColumn final : ColumnRows {
    BlockFinder blocks() const override {
      return {parts.data(), parts.data() + parts.size()};
    }
    const TensorShape* CommonShape() const override {
      return &rows.row_shape();
    }

    RowTensor rows;
    std::vector<Block> parts;
  };

  // Has each run's first row hold the value of the table that it lies in.
  static Status PlaceStatic(absl::Span<const int64_t> table_ends,
                            const TableRuns& runs, TensorColumn& column) {
    const RowTensor& values = column.rows;
    if (table_ends.empty() ||
        values.num_rows() != static_cast<int64_t>(table_ends.size()) ||
        table_ends.back() != runs.num_rows()) {
      return InvalidArgument("A static component needs a value for each of ",
                             table_ends.size(), " tables, which end at row ",
                             runs.num_rows(), ". It has ", values.num_rows(),
                             ".");
    }
    int64_t begin = 0, table = 0;
    for (int64_t end : runs.ends()) {
      while (table_ends[table] <= begin) ++table;
      column.parts.push_back({begin, begin + 1, values.row(table)});
      begin = end;
    }
    return OkStatus();
  }

  Status FindFields(const tensorflow::OpInputList& components,
                    Selection& selection) {
    const absl::Span<const int64_t> pieces = inputs_.pieces.values();
    const size_t width = inputs_.numbers_per_piece;
    if (pieces.size() % width != 0 || (pieces.empty() && !files()->empty())) {
      return InvalidArgument("The files need pieces, with ", width,
                             " numbers for each, but there are ", pieces.size(),
                             " numbers.");
    }
    for (Column& column : selection.columns) {
      const std::vector<int>& statics = inputs_.static_components;
      column.is_static =
          !column.stacked() &&
          std::count(statics.begin(), statics.end(), column.components[0]) > 0;
      if (column.is_static) continue;
      for (int i : column.components) {
        if (fields_.count(i) == 0)
          SLIDE_TRY(FileField::Make(components[i], &fields_[i]));
      }
    }
    for (size_t i = 0; i < pieces.size(); i += width)
      SLIDE_TRY(AddPiece(pieces.subspan(i, width)));
    return OkStatus();
  }

  Status AddPiece(absl::Span<const int64_t> numbers) {
    const int64_t component = numbers[0], index = numbers[1], rows = numbers[2];
    const auto field = fields_.find(component);
    if (field == fields_.end() ||
        static_cast<size_t>(index) >= files()->size()) {
      return InvalidArgument("A piece names component ", component,
                             " and file ", index,
                             ". The first must be read, and the second below ",
                             files()->size(), ".");
    }
    const MappedFile& file = (*files())[index];
    const int64_t origin = numbers.size() > 7 ? numbers[7] : 0;
    const Piece piece{file.data(), numbers[3], numbers[4], Encoding{numbers[5]},
                      numbers[6],  origin,     0};
    const int64_t first_stride = numbers.size() > 8 ? numbers[8] : -1;
    const int64_t num_strides = inputs_.row_strides.values().size();
    if (first_stride < 0) return field->second.Add(piece, rows, nullptr, file);
    if (first_stride >= num_strides ||
        field->second.row_shape().dims() > num_strides - first_stride) {
      return InvalidArgument("A piece has its strides from number ",
                             first_stride, " on, but there are ", num_strides,
                             ".");
    }
    return field->second.Add(piece, rows,
                             &inputs_.row_strides.values()[first_stride], file);
  }

  Status AddTensor(const Column& column, const Tensor& values,
                   const TableRuns& runs) {
    if (column.stacked()) {
      return InvalidArgument(
          "The components of a table must be stacked beforehand.");
    }
    auto tensor = std::make_unique<TensorColumn>();
    SLIDE_TRY(tensor->rows.SetToChunk(values));
    if (column.is_static) {
      SLIDE_TRY(PlaceStatic(inputs_.table_ends.values(), runs, *tensor));
    } else if (tensor->rows.num_rows() == runs.num_rows()) {
      tensor->parts = {{0, runs.num_rows(), tensor->rows.row(0)}};
    } else {
      return InvalidArgument(
          "Component ", column.components[0], " has ", tensor->rows.num_rows(),
          " rows, but the last run ends at ", runs.num_rows(), ".");
    }
    columns_.push_back(owned_.emplace_back(std::move(tensor)).get());
    return OkStatus();
  }

  Status AddFileColumn(const Column& column, int64_t num_rows) {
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
    if (column.stacked()) {
      SLIDE_TRY(shape.AddDimWithStatus(fields.size()));
      owned_.push_back(std::make_unique<FileColumn>(column, fields, shape));
      columns_.push_back(owned_.back().get());
    } else {
      columns_.push_back(fields[0]);
    }
    return OkStatus();
  }

  // Each points into those before it.
  FileInputs inputs_;
  std::map<int64_t, FileField> fields_;  // By component.
  std::vector<std::unique_ptr<ColumnRows>> owned_;
  std::vector<const ColumnRows*> columns_;
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_TABLE_ROWS_H_
