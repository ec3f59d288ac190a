#ifndef TF_SLIDING_CC_KERNELS_TABLE_ROWS_H_
#define TF_SLIDING_CC_KERNELS_TABLE_ROWS_H_

#include "cc/kernels/shared/column_rows.h"

namespace tf_sliding {

// Where a table's rows are. They count from 0 through all runs. Immutable.
class TableRows {
 public:
  virtual ~TableRows() = default;

  // The rows of each of the selection's columns.
  virtual Columns columns() const = 0;
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_TABLE_ROWS_H_
