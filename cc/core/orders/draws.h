#ifndef TF_SLIDING_CC_CORE_ORDERS_DRAWS_H_
#define TF_SLIDING_CC_CORE_ORDERS_DRAWS_H_

#include <algorithm>
#include <cstdint>

#include "cc/core/orders/permutation.h"

namespace tf_sliding {

// Maps 64 random bits to `[0, size)`.
inline int64_t Below(int64_t size, uint64_t bits) {
  return (static_cast<__uint128_t>(bits) * size) >> 64;
}

// Independent draws, each a function of the seed, the epoch and its position.
// A draw picks one of some ranges of numbers, and then a number of that range.
//
// A checkpoint holds a position, so these draws are part of its format.
//
// Replaces each of `count` positions by the number drawn there. The ranges, or
// groups, lie end to end from 0 on, and none is empty. `group_weights` are
// cumulative, or null if all groups are equally likely.
inline void DrawNumbers(const int64_t* group_ends, const int64_t* group_weights,
                        int64_t num_groups, int64_t seed, int64_t epoch,
                        int64_t* __restrict positions, int64_t count) {
  const uint64_t number_key = Scramble(Scramble(~seed) ^ epoch);
  const uint64_t group_key = Scramble(number_key);
  for (int64_t i = 0; i < count; ++i) {
    // Scrambled first, or two epochs would draw the same in another order.
    const uint64_t position = Scramble(positions[i]);
    const uint64_t bits = Scramble(position ^ group_key);
    int64_t group = Below(num_groups, bits);
    if (const int64_t* totals = group_weights) {
      const int64_t* end = totals + num_groups;
      group = std::upper_bound(totals, end, Below(end[-1], bits)) - totals;
    }
    const int64_t first = group == 0 ? 0 : group_ends[group - 1];
    positions[i] = first + Below(group_ends[group] - first,
                                 Scramble(position ^ number_key));
  }
}

// One number of `[0, size)` for each seed and epoch. Part of the format too.
inline int64_t DrawPhase(int64_t size, int64_t seed, int64_t epoch) {
  // Keyed unlike a permutation, so that the two are independent.
  return Below(size, Scramble(Scramble(Scramble(~seed) + 1) ^ epoch));
}

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_CORE_ORDERS_DRAWS_H_
