#ifndef TF_SLIDING_CC_CORE_ORDERS_DRAWS_H_
#define TF_SLIDING_CC_CORE_ORDERS_DRAWS_H_

#include <cstdint>

namespace tf_sliding {

// Independent draws, each a function of the seed, the epoch and its position.
// A draw picks one of some ranges of numbers, and then a number of that range.
//
// A checkpoint holds a position, so these draws are part of its format.
//
// Replaces each of `count` positions by the number drawn there. The ranges, or
// groups, lie end to end from 0 on, and none is empty. `group_weights` are
// cumulative, or null if all groups are equally likely.
void DrawNumbers(const int64_t* group_ends, const int64_t* group_weights,
                 int64_t num_groups, int64_t seed, int64_t epoch,
                 int64_t* positions, int64_t count);

// One number of `[0, size)` for each seed and epoch. Part of the format too.
int64_t DrawPhase(int64_t size, int64_t seed, int64_t epoch);

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_CORE_ORDERS_DRAWS_H_
