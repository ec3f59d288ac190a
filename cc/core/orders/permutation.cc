#include "cc/core/orders/permutation.h"

#include <algorithm>

namespace tf_sliding {
namespace {

constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
constexpr uint64_t kMixer = 0xd6e8feb86659fd93;

// 32 well-mixed bits of `x` under `key`.
SLIDE_INLINE uint64_t KeyedHash(uint64_t x, uint64_t key) {
  x = (x + key) * kGoldenRatio;
  return ((x ^ (x >> 32)) * kMixer) >> 32;
}

}  // namespace

uint64_t Scramble(uint64_t x) {
  x += kGoldenRatio;
  x = (x ^ (x >> 32)) * kMixer;
  x = (x ^ (x >> 32)) * kMixer;
  return x ^ (x >> 32);
}

Permutation::Permutation(int64_t size, int64_t seed, int64_t epoch)
    : size_(size), rounds_(size < kSmallSize ? kSmallRounds : kLargeRounds) {
  while (column_bits_ < 31 && (size_ >> (2 * column_bits_)) > 1) ++column_bits_;
  lines_ = (size_ + (uint64_t{1} << column_bits_) - 1) >> column_bits_;
  uint64_t state = Scramble(Scramble(seed) ^ static_cast<uint64_t>(epoch));
  for (int i = 0; i < 2 * rounds_; ++i) keys_[i] = state = Scramble(state);
}

SLIDE_INLINE uint64_t Permutation::Move(uint64_t cell, int round) const {
  const uint64_t column_mask = (uint64_t{1} << column_bits_) - 1;
  uint64_t line = cell >> column_bits_;
  line += (KeyedHash(cell & column_mask, keys_[2 * round]) * lines_) >> 32;
  line = std::min(line, line - lines_);  // Wraps around unless it is too large.
  const uint64_t column = cell + KeyedHash(line, keys_[2 * round + 1]);
  return (line << column_bits_) | (column & column_mask);
}

SLIDE_INLINE void Permutation::MoveAll(int64_t* __restrict positions,
                                       int64_t count) const {
  // Round by round, so that the processor overlaps the positions' multiplies.
  for (int round = 0; round < rounds_; ++round) {
    for (int64_t i = 0; i < count; ++i)
      positions[i] = Move(positions[i], round);
  }
  const int64_t size = size_;
  int64_t highest = 0;
  for (int64_t i = 0; i < count; ++i) highest = std::max(highest, positions[i]);
  for (int64_t i = 0; highest >= size && i < count; ++i) {
    while (positions[i] >= size) {
      for (int round = 0; round < rounds_; ++round)
        positions[i] = Move(positions[i], round);
    }
  }
}

SLIDE_AVX2 void Permutation::MoveAll32(int64_t* positions,
                                       int64_t count) const {
  MoveAll(positions, count);
}

SLIDE_AVX512 void Permutation::MoveAll64(int64_t* positions,
                                         int64_t count) const {
  MoveAll(positions, count);
}

void Permutation::Apply(int64_t* positions, int64_t count,
                        VectorBytes vector) const {
  if (vector == VectorBytes::k64) return MoveAll64(positions, count);
  if (vector == VectorBytes::k32) return MoveAll32(positions, count);
  MoveAll(positions, count);
}

}  // namespace tf_sliding
