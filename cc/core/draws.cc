#include "cc/core/draws.h"

#include "cc/core/permutation.h"

namespace tf_sliding {
namespace {

// Maps 64 random bits to `[0, size)`.
int64_t Below(int64_t size, uint64_t bits) {
  return (static_cast<__uint128_t>(bits) * size) >> 64;
}

}  // namespace

Draws::Draws(const int64_t* group_ends, int64_t num_groups, int64_t seed,
             int64_t epoch)
    : group_ends_(group_ends),
      num_groups_(num_groups),
      number_key_(Scramble(Scramble(~seed) ^ static_cast<uint64_t>(epoch))),
      group_key_(Scramble(number_key_)) {}

void Draws::Apply(int64_t* __restrict positions, int64_t count) const {
  for (int64_t i = 0; i < count; ++i) {
    // Scrambled first, or two epochs would draw the same in another order.
    const uint64_t position = Scramble(positions[i]);
    const int64_t group = Below(num_groups_, Scramble(position ^ group_key_));
    const int64_t first = group == 0 ? 0 : group_ends_[group - 1];
    positions[i] = first + Below(group_ends_[group] - first,
                                 Scramble(position ^ number_key_));
  }
}

}  // namespace tf_sliding
