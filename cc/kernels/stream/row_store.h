#ifndef TF_SLIDING_CC_KERNELS_STREAM_ROW_STORE_H_
#define TF_SLIDING_CC_KERNELS_STREAM_ROW_STORE_H_

#include <algorithm>
#include <cstddef>
#include <string>
#include <utility>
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
                    int64_t max_weight = kMaxPackedWeight) {
    // What a variant keeps alive cannot be weighed, and a page outlives its
    // rows.
    return weight <= max_weight &&
           (IsPlain(dtype) || dtype == tensorflow::DT_STRING);
  }

  // Holds `count` rows of `rows`, from `begin` on, as the rows from `first_row`
  // on. Here and in `Pack`, row numbers must increase, and may have gaps.
  void Hold(int64_t first_row, const RowTensor& rows, int64_t begin,
            int64_t count) {
    if (ContinuesLastBlock(first_row, rows, begin)) {
      blocks_.back().end_row += count;
      return;
    }
    if (empty() || owners_.back().rows.row_shape() != rows.row_shape()) {
      reshaped_at_ = first_row;
    }
    // Grow both first, so that running out of memory leaves them parallel.
    if (blocks_.size() == blocks_.capacity()) {
      owners_.reserve(2 * blocks_.size() + 1);
      blocks_.reserve(2 * blocks_.size() + 1);
    }
    owners_.push_back({rows, begin});
    blocks_.push_back({first_row, first_row + count, rows.row(begin)});
  }

  // Makes room for `count` rows, which the caller must write at `*room`.
  Status Pack(Allocator* allocator, int64_t first_row, int64_t count,
              DataType dtype, const TensorShape& row_shape, int64_t weight,
              std::byte** room) {
    if (count > page_.num_rows() - page_rows_used_ ||
        page_weight_ + weight > kPageWeight || page_.row_shape() != row_shape) {
      SLIDE_TRY(OpenPage(allocator, count, dtype, row_shape, weight));
    }
    Hold(first_row, page_, page_rows_used_, count);
    *room = page_.row(page_rows_used_);
    page_rows_used_ += count;
    page_weight_ += weight;
    return OkStatus();
  }

  // The shape that a row numbered `row` must have to be `Append`ed. Null unless
  // the page has room for it, and ends with the row before, of small plain
  // values. Such rows all weigh the same, so their page was sized within its
  // weight.
  const TensorShape* AppendableShape(int64_t row) const {
    const bool fits =
        page_rows_used_ < page_.num_rows() && page_.row_bytes() > 0 &&
        page_.row_bytes() <= kMaxPackedWeight && IsPlain(page_.dtype()) &&
        ContinuesLastBlock(row, page_, page_rows_used_);
    return fits ? &page_.row_shape() : nullptr;
  }

  // As `Pack` for that row, but quicker. It has been written at `room()`.
  void Append() {
    ++blocks_.back().end_row;
    ++page_rows_used_;
  }
  std::byte* room() const { return page_.row(page_rows_used_); }

  // Holds what `other` has of the rows `[begin, end)`, numbered from
  // `first_row` on.
  void HoldFrom(const RowStore& other, int64_t begin, int64_t end,
                int64_t first_row) {
    for (size_t i = other.first_block_; i < other.blocks_.size(); ++i) {
      const Block& block = other.blocks_[i];
      const int64_t first = std::max(block.first_row, begin);
      const int64_t count = std::min(block.end_row, end) - first;
      if (count <= 0) continue;
      const Owner& owner = other.owners_[i];
      Hold(first_row + (first - begin), owner.rows,
           owner.begin + (first - block.first_row), count);
    }
  }

  void DropBelow(int64_t row) {
    while (!empty() && blocks_[first_block_].end_row <= row) {
      owners_[first_block_++].rows.Release();
    }
    if (!empty() && blocks_[first_block_].first_row < row) {
      Block& block = blocks_[first_block_];
      Owner& owner = owners_[first_block_];
      owner.begin += row - block.first_row;
      block.first_row = row;
      block.data = owner.rows.row(owner.begin);
    }
    // Moving the live half only now and then keeps the cost per block constant.
    if (2 * first_block_ > blocks_.size()) {
      blocks_.erase(blocks_.begin(), blocks_.begin() + first_block_);
      owners_.erase(owners_.begin(), owners_.begin() + first_block_);
      first_block_ = 0;
    }
  }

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

  // Saves the rows below `end_row`. A symbolic checkpoint is saved after every
  // element and keeps its old keys. Numbering the blocks from 0 each time
  // bounds how many there are.
  Status Save(size_t column, int64_t end_row, StateWriter& writer) const {
    int64_t saved = 0;
    for (size_t i = first_block_; i < blocks_.size(); ++i, ++saved) {
      const Block& block = blocks_[i];
      const int64_t count = std::min(block.end_row, end_row) - block.first_row;
      if (count <= 0) break;
      SLIDE_TRY(writer.WriteInt(ColumnKey(column, ".first_row[", saved, "]"),
                                block.first_row));
      SLIDE_TRY(writer.WriteRows(ColumnKey(column, ".rows[", saved, "]"),
                                 owners_[i].rows, owners_[i].begin, count));
    }
    return writer.WriteInt(ColumnKey(column, ".blocks"), saved);
  }

  // Refuses a state that lacks a row below `end_row` which `demand` asks for
  // from `anchor` on.
  Status Restore(size_t column, const Column& held, RowDemand demand,
                 int64_t anchor, int64_t end_row, const StateReader& reader) {
    Clear();
    int64_t num_blocks = 0;
    SLIDE_TRY(
        reader.ReadInt(ColumnKey(column, ".blocks"), 0, end_row, &num_blocks));
    int64_t next_row = 0;
    const auto check_gap_until = [&](int64_t row) {
      const int64_t unread = demand.Unread(anchor, next_row);
      return unread >= row - next_row
                 ? OkStatus()
                 : reader.Damaged(ColumnKey(column), "lacks row ",
                                  next_row + unread);
    };
    for (int64_t i = 0; i < num_blocks; ++i) {
      RowTensor rows;
      SLIDE_TRY(reader.ReadRows(ColumnKey(column, ".rows[", i, "]"), held.dtype,
                                &rows));
      if (held.is_time && rows.row_size() != 1)
        return reader.Damaged(ColumnKey(column),
                              "is not one value in each row");
      int64_t first_row = 0;
      SLIDE_TRY(reader.ReadInt(ColumnKey(column, ".first_row[", i, "]"),
                               next_row, end_row - rows.num_rows(),
                               &first_row));
      SLIDE_TRY(check_gap_until(first_row));
      Hold(first_row, rows, 0, rows.num_rows());
      next_row = first_row + rows.num_rows();
    }
    return check_gap_until(end_row);
  }

 private:
  // Below this, a page's bookkeeping would outweigh it.
  static constexpr int64_t kMinPageWeight = 1 << 10;

  // The key of a column's part in a checkpoint.
  template <typename... Parts>
  static std::string ColumnKey(size_t column, const Parts&... parts) {
    return absl::StrCat("column[", column, "]", parts...);
  }

  // A block's memory: its first row is row `begin` of `rows`.
  struct Owner {
    RowTensor rows;
    int64_t begin;
  };

  bool empty() const { return first_block_ == blocks_.size(); }
  bool ContinuesLastBlock(int64_t first_row, const RowTensor& rows,
                          int64_t begin) const {
    return !empty() && blocks_.back().end_row == first_row &&
           owners_.back().rows.IsSame(rows) &&
           owners_.back().begin + first_row - blocks_.back().first_row == begin;
  }

  // Pages double while the shape stays, so memory follows the rows that arrive.
  Status OpenPage(Allocator* allocator, int64_t count, DataType dtype,
                  const TensorShape& row_shape, int64_t weight) {
    const int64_t row_weight = std::max<int64_t>(weight / count, 1);
    const int64_t full = std::clamp(page_rows_, kMinPageWeight / row_weight,
                                    kPageWeight / row_weight);
    const int64_t grown =
        page_.row_shape() == row_shape ? 2 * page_rows_used_ : 0;
    TensorShape shape;
    SLIDE_TRY(
        JoinShape({std::max(count, std::min(grown, full))}, row_shape, &shape));
    Tensor page;
    SLIDE_TRY(Allocate(allocator, dtype, shape, &page));
    SLIDE_TRY(page_.SetToChunk(std::move(page)));
    page_rows_used_ = 0;
    page_weight_ = 0;
    return OkStatus();
  }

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
inline std::vector<const ColumnRows*> AsColumns(
    const std::vector<RowStore>& stores) {
  std::vector<const ColumnRows*> columns;
  for (const RowStore& store : stores) columns.push_back(&store);
  return columns;
}

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_STREAM_ROW_STORE_H_
