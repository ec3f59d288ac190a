#ifndef TF_SLIDING_CC_KERNELS_TABLE_ROWS_H_
#define TF_SLIDING_CC_KERNELS_TABLE_ROWS_H_

#include <map>
#include <memory>
#include <vector>

#include "cc/kernels/element/column_rows.h"
#include "cc/kernels/element/selection.h"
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
             const TableRuns& runs, Selection& selection);

  // The rows of each of the selection's columns.
  Columns columns() const { return columns_; }
  // Null if the rows are in memory.
  const FileSet* files() const { return inputs_.files.get(); }

  // Fails if a file has changed that holds some rows of these windows.
  Status CheckFilesOf(WindowList windows, int64_t count, Reach reach) const;

  // Starts to fetch some rows of a column in files.
  void WillRead(const Column& column, RowRange rows) const;

 private:
  Status FindFields(const tensorflow::OpInputList& components,
                    Selection& selection);
  Status AddPiece(absl::Span<const int64_t> numbers);
  Status AddTensor(const Column& column, const Tensor& values,
                   const TableRuns& runs);
  Status AddFileColumn(const Column& column, int64_t num_rows);

  // Each points into those before it.
  FileInputs inputs_;
  std::map<int64_t, FileField> fields_;  // By component.
  std::vector<std::unique_ptr<ColumnRows>> owned_;
  std::vector<const ColumnRows*> columns_;
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_TABLE_ROWS_H_
