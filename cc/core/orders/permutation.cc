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

// The same, in the low half of each word. AVX2 multiplies only halves. Since
// `x` and the hash have 32 bits, five products do, where a compiler takes more.
SLIDE_AVX2 SLIDE_INLINE Words KeyedHash(Words x, uint64_t key) {
  x = TimesLow(x, uint32_t(kGoldenRatio)) + key * kGoldenRatio +
      (TimesLow(x, kGoldenRatio >> 32) << 32);
  const Words high = x >> 32, low = x ^ high;
  return (TimesLow(low, uint32_t(kMixer)) >> 32) + TimesLow(low, kMixer >> 32) +
         TimesLow(high, uint32_t(kMixer));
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

SLIDE_INLINE void Permutation::MoveOnce(int64_t* __restrict positions,
                                        int64_t count) const {
  // Round by round, so that the processor overlaps the positions' multiplies.
  for (int round = 0; round < rounds_; ++round) {
    for (int64_t i = 0; i < count; ++i)
      positions[i] = Move(positions[i], round);
  }
}

SLIDE_INLINE void Permutation::MoveBackInside(int64_t* positions,
                                              int64_t count) const {
  const int64_t last = size_ - 1;
  int64_t signs = 0;  // Unlike a maximum, this is one step for a whole vector.
  for (int64_t i = 0; i < count; ++i) signs |= last - positions[i];
  for (int64_t i = 0; signs < 0 && i < count; ++i) {
    while (positions[i] > last) MoveOnce(positions + i, 1);
  }
}

SLIDE_AVX2 void Permutation::MoveAll32(int64_t* positions,
                                       int64_t count) const {
  const int64_t moved = count - count % 4;
  const uint64_t bits = column_bits_, mask = (1u << bits) - 1, lines = lines_;
  for (int round = 0; round < rounds_; ++round) {
    const uint64_t first = keys_[2 * round], second = keys_[2 * round + 1];
    for (int64_t i = 0; i < moved; i += 4) {
      Words& cell = *reinterpret_cast<Words*>(positions + i);
      Words line = cell >> bits;
      line += TimesLow(KeyedHash(cell & mask, first), lines) >> 32;
      line -= Words(line >= lines) & lines;
      cell = (line << bits) | ((cell + KeyedHash(line, second)) & mask);
    }
  }
  MoveOnce(positions + moved, count - moved);
  MoveBackInside(positions, count);
}

SLIDE_AVX512 void Permutation::MoveAll64(int64_t* positions,
                                         int64_t count) const {
  MoveOnce(positions, count);
  MoveBackInside(positions, count);
}

void Permutation::Apply(int64_t* positions, int64_t count,
                        VectorBytes vector) const {
  if (vector == VectorBytes::k64) return MoveAll64(positions, count);
  if (vector == VectorBytes::k32) return MoveAll32(positions, count);
  MoveOnce(positions, count);
  MoveBackInside(positions, count);
}

}  // namespace tf_sliding
