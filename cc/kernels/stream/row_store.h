#ifndef TF_SLIDING_CC_KERNELS_STREAM_ROW_STORE_H_
#define TF_SLIDING_CC_KERNELS_STREAM_ROW_STORE_H_

#include <cstddef>
#include <vector>

#include "cc/core/copying/blocks.h"
#include "cc/core/geometry/anchors.h"
#include "cc/kernels/common/checkpoint.h"
#include "cc/kernels/common/row_tensor.h"
#include "cc/kernels/element/column_rows.h"
#include "cc/kernels/element/selection.h"

namespace tf_sliding {

// The rows of one column that windows still need, by their number in the run.
//
// Small rows are packed into pages, so that a window of them is one copy. Large
// rows and chunks are held by reference, so that they are copied only into
// windows. A stored row is never moved or written again, which lets a
// checkpoint refer to it.
class RowStore final : public ColumnRows {
 public:
  // A page has about `page_rows` rows at most. That is for when stores are
  // many.
  explicit RowStore(int64_t page_rows = INT64_MAX) : page_rows_(page_rows) {}

  // Up to this weight, copying rows once more costs less than visiting them one
  // by one for each window.
  static constexpr int64_t kMaxPackedWeight = 4 << 10;
  // Few windows straddle two pages this large, and a page still fits the cache.
  static constexpr int64_t kPageWeight = 128 << 10;

  // Whether rows that keep `weight` bytes alive are packed rather than held.
  static bool Packs(DataType dtype, int64_t weight,
                    int64_t max_weight = kMaxPackedWeight);

  // Holds `count` rows of `rows`, from `begin` on, as the rows from `first_row`
  // on. Here and in `Pack`, row numbers must increase, and may have gaps.
  void Hold(int64_t first_row, const RowTensor& rows, int64_t begin,
            int64_t count);

  // Makes room for `count` rows, which the caller must write at `*room`.
  Status Pack(Allocator* allocator, int64_t first_row, int64_t count,
              DataType dtype, const TensorShape& row_shape, int64_t weight,
              std::byte** room);

  // The shape that a row numbered `row` must have to be `Append`ed. Null unless
  // the page has room for it, and ends with the row before, of small plain
  // values.
  const TensorShape* AppendableShape(int64_t row) const;
  // As `Pack` for that row, but quicker. It has been written at `room()`.
  void Append() {
    ++blocks_.back().end_row;
    ++page_rows_used_;
  }
  std::byte* room() const { return page_.row(page_rows_used_); }

  // Holds what `other` has of the rows `[begin, end)`, numbered from
  // `first_row` on.
  void HoldFrom(const RowStore& other, int64_t begin, int64_t end,
                int64_t first_row);

  void DropBelow(int64_t row);
  void Clear() { DropBelow(INT64_MAX); }

  BlockFinder blocks() const override {
    return {blocks_.data() + first_block_, blocks_.data() + blocks_.size()};
  }
  const TensorShape& RowShape(const Block& block) const override {
    return owners_[&block - blocks_.data()].rows.row_shape();
  }
  const TensorShape* CommonShape() const override {
    if (empty() || blocks_[first_block_].first_row < reshaped_at_) {
      return nullptr;
    }
    return &owners_.back().rows.row_shape();
  }

  // Saves the rows below `end_row`.
  Status Save(size_t column, int64_t end_row, StateWriter& writer) const;
  // Refuses a state that lacks a row below `end_row` which `demand` asks for
  // from `anchor` on.
  Status Restore(size_t column, const Column& held, RowDemand demand,
                 int64_t anchor, int64_t end_row, const StateReader& reader);

 private:
  // A block's memory: its first row is row `begin` of `rows`.
  struct Owner {
    RowTensor rows;
    int64_t begin;
  };

  bool empty() const { return first_block_ == blocks_.size(); }
  bool ContinuesLastBlock(int64_t first_row, const RowTensor& rows,
                          int64_t begin) const;
  Status OpenPage(Allocator* allocator, int64_t count, DataType dtype,
                  const TensorShape& row_shape, int64_t weight);

  // Parallel. Entries below `first_block_` are dropped, and own nothing.
  std::vector<Block> blocks_;
  std::vector<Owner> owners_;
  size_t first_block_ = 0;
  // The last row whose shape differed from that of the row stored before it.
  int64_t reshaped_at_ = 0;

  // The page being filled, which outlives runs.
  RowTensor page_;
  int64_t page_rows_;
  int64_t page_rows_used_ = 0;
  int64_t page_weight_ = 0;
};

// The address of each store, for `Columns`.
std::vector<const ColumnRows*> AsColumns(const std::vector<RowStore>& stores);

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_STREAM_ROW_STORE_H_
