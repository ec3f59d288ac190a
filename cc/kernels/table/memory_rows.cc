#include <deque>
#include <utility>
#include <vector>

#include "cc/kernels/common/row_tensor.h"
#include "cc/kernels/table/rows.h"

namespace tf_sliding {
namespace {

// One tensor, as one block.
class TensorColumn final : public ColumnRows {
 public:
  explicit TensorColumn(RowTensor rows)
      : rows_(std::move(rows)), block_{0, rows_.num_rows(), rows_.row(0)} {}

  BlockFinder blocks() const override { return {&block_, &block_ + 1}; }
  const TensorShape* CommonShape() const override { return &rows_.row_shape(); }
  const TensorShape& RowShape(const Block&) const override {
    return rows_.row_shape();
  }

 private:
  const RowTensor rows_;
  const Block block_;
};

class MemoryRows final : public TableRows {
 public:
  void Add(RowTensor rows) {
    columns_.push_back(&tensors_.emplace_back(std::move(rows)));
  }
  Columns columns() const override { return columns_; }

 private:
  std::deque<TensorColumn> tensors_;
  std::vector<const ColumnRows*> columns_;  // Points into `tensors_`.
};

}  // namespace

Status MakeMemoryRows(const tensorflow::OpInputList& components,
                      const Selection& selection, int64_t num_rows,
                      std::unique_ptr<const TableRows>* rows) {
  auto result = std::make_unique<MemoryRows>();
  for (const Column& column : selection.columns) {
    if (column.stacked()) {
      return InvalidArgument(
          "The components of a table must be stacked beforehand.");
    }
    RowTensor tensor;
    SLIDE_TRY(tensor.SetToChunk(components[column.components[0]]));
    if (tensor.num_rows() != num_rows) {
      return InvalidArgument("Component ", column.components[0], " has ",
                             tensor.num_rows(),
                             " rows, but the last run ends at ", num_rows, ".");
    }
    result->Add(std::move(tensor));
  }
  *rows = std::move(result);
  return OkStatus();
}

}  // namespace tf_sliding
