#ifndef TF_SLIDING_CC_KERNELS_TABLE_ROWS_H_
#define TF_SLIDING_CC_KERNELS_TABLE_ROWS_H_

#include <memory>
#include <string>

#include "cc/kernels/element/column_rows.h"
#include "cc/kernels/element/selection.h"
#include "cc/kernels/files/mapped_file.h"
#include "cc/kernels/table/runs.h"

namespace tf_sliding {

// Where a table's rows are. They count from 0 through all runs. Immutable.
class TableRows {
 public:
  virtual ~TableRows() = default;

  // The rows of each of the selection's columns.
  virtual Columns columns() const = 0;

  // Whether reading a row may have to wait. Only then do the others matter.
  virtual bool on_disk() const { return false; }

  // Fails if a file has changed: any, or one that these windows read.
  virtual Status CheckUnchanged() const { return OkStatus(); }
  virtual Status CheckUnchanged(WindowList, int64_t /*count*/) const {
    return OkStatus();
  }

  // Starts to fetch some rows of a column.
  virtual void WillRead(int /*column*/, int64_t /*begin*/,
                        int64_t /*end*/) const {}
};

// Rows that the op was given as tensors: one of `components` for each column.
Status MakeMemoryRows(const tensorflow::OpInputList& components,
                      const Selection& selection, int64_t num_rows,
                      std::unique_ptr<const TableRows>* rows);

// A table's files, and where the rows lie in them, as cc/ops/slide_ops.cc says.
struct FileInputs {
  std::vector<FileSpec> specs;
  std::string id;
  IntVector pieces;
  size_t numbers_per_piece = 9;
  IntVector row_strides;
  std::vector<int> static_components;
  IntVector table_ends;
};

// Rows in `files`. `components` give only the types and shapes, unless they are
// static. It marks the columns of those as such.
Status MakeFileRows(const FileInputs& files,
                    const tensorflow::OpInputList& components,
                    Selection& selection, const TableRuns& runs,
                    std::unique_ptr<const TableRows>* rows);

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_TABLE_ROWS_H_
