#ifndef TF_SLIDING_CC_CORE_ORDERS_PERMUTATION_H_
#define TF_SLIDING_CC_CORE_ORDERS_PERMUTATION_H_

#include <array>
#include <cstdint>

#include "cc/core/platform.h"

namespace tf_sliding {

// A bijection in which every bit of the result depends on every bit of `x`.
uint64_t Scramble(uint64_t x);

// A pseudo-random order of `[0, size)` that is computed, never stored.
//
// A position is a cell in a nearly square grid. Each round moves the cell along
// its column by a keyed hash of the column, and then likewise along its line: a
// Feistel network. The few cells beyond `size` go through it again.
//
// A checkpoint holds a position in this order, so the order is part of the
// checkpoint format and must not change.
class Permutation {
 public:
  Permutation(int64_t size, int64_t seed, int64_t epoch);

  // Replaces each of `count` positions in `[0, size)` by the index found there.
  void Apply(int64_t* positions, int64_t count,
             VectorBytes vector = WidestVector()) const;

 private:
  // A small grid has few distinct moves, and needs more rounds to mix.
  static constexpr int64_t kSmallSize = 1 << 12;
  static constexpr int kSmallRounds = 16;
  static constexpr int kLargeRounds = 3;

  uint64_t Move(uint64_t cell, int round) const;
  void MoveOnce(int64_t* positions, int64_t count) const;
  void MoveBackInside(int64_t* positions, int64_t count) const;
  void MoveAll32(int64_t* positions, int64_t count) const;
  void MoveAll64(int64_t* positions, int64_t count) const;

  uint64_t size_;
  int rounds_;
  int column_bits_ = 1;
  uint32_t lines_;
  std::array<uint64_t, 2 * kSmallRounds> keys_;
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_CORE_ORDERS_PERMUTATION_H_
