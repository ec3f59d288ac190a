#ifndef TF_SLIDING_CC_CORE_COPYING_BLOCKS_H_
#define TF_SLIDING_CC_CORE_COPYING_BLOCKS_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "cc/core/geometry/window.h"

namespace tf_sliding {

// The rows `[first_row, end_row)` of a column, side by side in memory.
struct Block {
  int64_t first_row;
  int64_t end_row;
  const std::byte* data;

  bool Holds(int64_t row) const { return row >= first_row && row < end_row; }
};

// Finds rows in a column's blocks, which are in order and may have gaps between
// them. Quickest when rows are asked for in order.
class BlockFinder {
 public:
  BlockFinder(const Block* begin, const Block* end)
      : begin_(begin), end_(end), recent_(begin) {}

  const Block* begin() const { return begin_; }
  const Block* end() const { return end_; }

  // Null if no block holds `row`.
  const Block* Find(int64_t row) {
    if (begin_ == end_) return nullptr;
    if (recent_->Holds(row)) return recent_;
    // With no branch to guess wrong, as a shuffle would have it do at each
    // step.
    const Block* block = begin_;
    if (recent_ + 1 != end_ && recent_[1].Holds(row)) {
      block = recent_ + 1;
    } else {
      for (int64_t count = end_ - begin_; count > 1; count -= count / 2) {
        block += block[count / 2].first_row <= row ? count / 2 : 0;
      }
      if (!block->Holds(row)) return nullptr;
    }
    return recent_ = block;
  }

  // Returns a function like `Find`, for rows that come in any order. A file's
  // pieces are mostly as long as its first, which tells where to look.
  auto ForScatteredRows() {
    const int64_t last = end_ - begin_ - 1;
    const double per_row =
        last < 1 ? 0 : 1.0 / std::max<int64_t>(begin_->end_row, 1);
    return [this, begin = begin_, last, per_row](int64_t row) {
      const auto guess = static_cast<int64_t>(row * per_row);
      return guess >= 0 && guess <= last && begin[guess].Holds(row)
                 ? begin + guess
                 : Find(row);
    };
  }

  // Calls `visit(block, part)` for each part of `rows` that lies in one block,
  // in order. Stops and returns false at a row that no block holds.
  template <typename Visit>
  bool ForEachPart(RowRange rows, Visit visit) {
    while (rows.count > 0) {
      const Block* block = Find(rows.first);
      if (block == nullptr) return false;
      const int64_t count = CountInside(rows, block->first_row, block->end_row);
      visit(*block, RowRange{rows.first, count, rows.stride});
      rows.first += count * rows.stride;
      rows.count -= count;
    }
    return true;
  }

 private:
  const Block* begin_;
  const Block* end_;
  const Block* recent_;
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_CORE_COPYING_BLOCKS_H_
