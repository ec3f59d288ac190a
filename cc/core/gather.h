#ifndef TF_SLIDING_CC_CORE_GATHER_H_
#define TF_SLIDING_CC_CORE_GATHER_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "cc/core/blocks.h"
#include "cc/core/offsets.h"
#include "cc/core/window.h"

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

// Starts loading a later window that lies elsewhere, as under a shuffle. Within
// a window, the processor soon fetches ahead by itself.
inline void Prefetch(const Block& block, int64_t row, int64_t row_bytes,
                     int64_t window_bytes) {
  if (!block.Holds(row)) return;
  const std::byte* data = block.data + (row - block.first_row) * row_bytes;
  const int64_t bytes =
      std::min({window_bytes, (block.end_row - row) * row_bytes, int64_t{512}});
  for (int64_t i = 0; i < bytes; i += 64) __builtin_prefetch(data + i);
  __builtin_prefetch(data + bytes - 1);
}

}  // namespace internal

// The copy loop. Writes the rows that each of `count` windows reads at
// `offsets` side by side at `out`, with a copier from copy.h. Returns false if
// one of those rows is not in `source`.
template <typename Copy>
bool Gather(const Offsets& offsets, const Window* windows, int64_t count,
            GatherSource source, Copy copy, std::byte* out) {
  constexpr int64_t kLookAhead = 8;
  const int64_t row_bytes = source.row_bytes;
  const int64_t window_bytes = offsets.size() * row_bytes;
  const Reach reach = offsets.reach();
  const bool consecutive = offsets.consecutive();
  Block block{0, 0, nullptr};
  for (int64_t i = 0; i < count; ++i, out += window_bytes) {
    const Window& window = windows[i];
    const int64_t lowest = window.anchor + reach.lowest;
    const int64_t highest = window.anchor + reach.highest;
    if (!block.Holds(lowest)) {
      if (const Block* found = source.blocks.Find(lowest)) block = *found;
    }
    if (lowest < std::max(window.run_begin, block.first_row) ||
        highest >= std::min(window.run_end, block.end_row)) {
      if (!internal::GatherInParts(offsets, window, source, copy, out)) {
        return false;
      }
      continue;
    }
    const std::byte* in = block.data + (lowest - block.first_row) * row_bytes;
    if (i + kLookAhead < count) {
      const int64_t later = windows[i + kLookAhead].anchor;
      if (later < window.anchor || later > highest + kLookAhead) {
        internal::Prefetch(block, later + reach.lowest, row_bytes,
                           window_bytes);
      }
    }
    if (consecutive) {
      copy(out, in, window_bytes, 1, window_bytes);
      continue;
    }
    std::byte* to = out;
    for (const OffsetRange& range : offsets.ranges()) {
      copy(to, in + (range.first - reach.lowest) * row_bytes, row_bytes,
           range.count, range.stride * row_bytes);
      to += range.count * row_bytes;
    }
  }
  return true;
}

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_CORE_GATHER_H_
