#ifndef TF_SLIDING_CC_CORE_COPYING_GATHER_H_
#define TF_SLIDING_CC_CORE_COPYING_GATHER_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "cc/core/copying/blocks.h"
#include "cc/core/geometry/offsets.h"
#include "cc/core/geometry/window.h"

namespace tf_sliding {

// One column, as the copy loop reads it.
struct GatherSource {
  BlockFinder blocks;
  int64_t row_bytes;  // Positive.
  Pad pad = Pad::kNone;
  // With `Pad::kValue`, the pattern that is repeated to fill a row.
  const std::byte* pad_value = nullptr;
  int64_t pad_bytes = 0;
};

namespace internal {

// Copies a window of any kind: padded, or spread over blocks.
template <typename Copy>
bool GatherInParts(const Offsets& offsets, const Window& window,
                   GatherSource& source, Copy& copy, std::byte* out) {
  const int64_t row_bytes = source.row_bytes;
  bool complete = true;
  const auto copy_part = [&](const Block& block, RowRange part) {
    copy(out, block.data + (part.first - block.first_row) * row_bytes,
         row_bytes, part.count,
         part.count > 1 ? part.stride * row_bytes : row_bytes);
    out += part.count * row_bytes;
  };
  VisitRows(
      offsets, source.pad, window,
      [&](RowRange rows) {
        complete &= source.blocks.ForEachPart(rows, copy_part);
      },
      [&](int64_t count) {
        if (source.pad != Pad::kValue) {
          complete = false;
          return;
        }
        copy(out, source.pad_value, source.pad_bytes,
             count * row_bytes / source.pad_bytes, 0);
        out += count * row_bytes;
      });
  return complete;
}

// Finds where each of the leading windows begins that lies in its run and in
// one block. Returns their number, which is at most `count`.
inline int64_t FindStarts(Reach reach, WindowList windows, int64_t count,
                          GatherSource& source, const std::byte** starts) {
  if (const int64_t* anchors = windows.anchors()) {
    const int64_t row_bytes = source.row_bytes;
    // If one block has all rows, there is nothing to check for each window.
    const Block* all = source.blocks.Find(0);
    if (all != nullptr && all->end_row >= windows[0].run_end) {
      const std::byte* data = all->data;
      for (int64_t i = 0; i < count; ++i)
        starts[i] = data + (anchors[i] + reach.lowest) * row_bytes;
      return count;
    }
    const auto find = source.blocks.ForScatteredRows();
    for (int64_t i = 0; i < count; ++i) {
      const int64_t lowest = anchors[i] + reach.lowest;
      const Block* block = find(lowest);
      if (block == nullptr || anchors[i] + reach.highest >= block->end_row)
        return i;
      starts[i] = block->data + (lowest - block->first_row) * row_bytes;
    }
    return count;
  }
  return windows.Visit(
      [&, reach, count, row_bytes = source.row_bytes](auto get) {
        Block block{0, 0, nullptr};
        for (int64_t i = 0; i < count; ++i) {
          const Window window = get(i);
          const int64_t lowest = window.anchor + reach.lowest;
          const int64_t highest = window.anchor + reach.highest;
          if (lowest < window.run_begin || highest >= window.run_end) return i;
          if (lowest < block.first_row || highest >= block.end_row) {
            const Block* found = source.blocks.Find(lowest);
            if (found == nullptr || highest >= found->end_row) return i;
            block = *found;
          }
          starts[i] = block.data + (lowest - block.first_row) * row_bytes;
        }
        return count;
      });
}

// Copies the leading windows that lie in their run and in one block, or some of
// them. Returns their number.
template <typename Copy>
int64_t GatherWhole(const Offsets& offsets, WindowList windows, int64_t count,
                    GatherSource& source, Copy& copy, std::byte* out) {
  constexpr int64_t kGroup = 128;
  const int64_t row_bytes = source.row_bytes;
  const int64_t window_bytes = offsets.size() * row_bytes;
  const Reach reach = offsets.reach();
  const std::byte* starts[kGroup];

  if (offsets.consecutive() && windows.shift() > 0) {
    if (FindStarts(reach, windows, 1, source, starts) == 0) return 0;
    const Window first = windows[0];
    const int64_t highest = first.anchor + reach.highest;
    const int64_t end =
        std::min(first.run_end, source.blocks.Find(highest)->end_row);
    count = CountInside({highest, count, windows.shift()}, highest, end);
    copy(out, starts[0], window_bytes, count,
         count > 1 ? windows.shift() * row_bytes : window_bytes);
    return count;
  }

  count = FindStarts(reach, windows, std::min(count, kGroup), source, starts);
  if (offsets.consecutive()) {
    copy.Each(out, starts, window_bytes, count);
    return count;
  }
  for (int64_t i = 0; i < count; ++i) {
    for (const OffsetRange& range : offsets.ranges()) {
      copy(out, starts[i] + (range.first - reach.lowest) * row_bytes, row_bytes,
           range.count, range.stride * row_bytes);
      out += range.count * row_bytes;
    }
  }
  return count;
}

}  // namespace internal

// The copy loop. Writes the rows that each of `count` windows reads at
// `offsets` side by side at `out`, with a copier from copy.h. Returns false if
// one of those rows is not in `source`.
template <typename Copy>
bool Gather(const Offsets& offsets, WindowList windows, int64_t count,
            GatherSource source, Copy copy, std::byte* out) {
  const int64_t window_bytes = offsets.size() * source.row_bytes;
  for (int64_t i = 0; i < count;) {
    std::byte* to = out + i * window_bytes;
    const int64_t whole = internal::GatherWhole(offsets, windows.From(i),
                                                count - i, source, copy, to);
    if (whole == 0 &&
        !internal::GatherInParts(offsets, windows[i], source, copy, to))
      return false;
    i += std::max<int64_t>(whole, 1);
  }
  return true;
}

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_CORE_COPYING_GATHER_H_
