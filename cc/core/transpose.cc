#include "cc/core/transpose.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace tf_sliding {
namespace {

struct Transposition {
  LanePlaces in;
  LanePlaces next;
  int64_t lanes;
  int64_t count;
  std::byte* out;
};

SLIDE_INLINE void Fetch(const std::byte* address) {
  __builtin_prefetch(address, /*rw=*/0, /*locality=*/2);
}

// `kSide` values of as many lanes, held in registers.
template <typename T, int kSide>
class Square {
 public:
  typedef T Vector __attribute__((vector_size(kSide * sizeof(T))));

  // The last lane stands in for those that there are not.
  SLIDE_INLINE Square(const Transposition& job, int64_t first_lane,
                      int64_t first_value) {
    const int64_t skip = first_value * sizeof(T);
#pragma GCC unroll 16
    for (int i = 0; i < kSide; ++i) {
      const int64_t lane = std::min(first_lane + i, job.lanes - 1);
      lines_[i] = *reinterpret_cast<const Unaligned*>(job.in[lane] + skip);
      Fetch(job.next[lane] + skip + sizeof(Vector) - 1);
    }
    // A zip rotates the bits of each value's place by one. Half a turn swaps
    // its line and its column.
#pragma GCC unroll 4
    for (int turned = 1; turned < kSide; turned *= 2) {
      ZipHalves(std::make_index_sequence<kSide>());
    }
  }

  SLIDE_INLINE void Store(std::byte* out, int64_t step) const {
#pragma GCC unroll 16
    for (int i = 0; i < kSide; ++i) {
      *reinterpret_cast<Unaligned*>(out + i * step) = lines_[i];
    }
  }

 private:
  typedef Vector Unaligned __attribute__((aligned(1), may_alias));

  // Takes values from `a` and `b` in turn, from the `kFirst` of each on.
  template <int kFirst, size_t... kPlace>
  static SLIDE_INLINE void Zip(const Vector& a, const Vector& b,
                               Vector& zipped) {
#ifdef __clang__
    zipped = __builtin_shufflevector(
        a, b, kFirst + kPlace / 2 + kPlace % 2 * kSide...);
#else
    zipped = __builtin_shuffle(
        a, b, Vector{kFirst + kPlace / 2 + kPlace % 2 * kSide...});
#endif
  }

  template <size_t... kPlace>
  SLIDE_INLINE void ZipHalves(std::index_sequence<kPlace...>) {
    constexpr int kHalf = kSide / 2;
    const Vector before[] = {lines_[kPlace]...};
#pragma GCC unroll 8
    for (int i = 0; i < kHalf; ++i) {
      Zip<0, kPlace...>(before[i], before[kHalf + i], lines_[2 * i]);
      Zip<kHalf, kPlace...>(before[i], before[kHalf + i], lines_[2 * i + 1]);
    }
  }

  Vector lines_[kSide];
};

// There are at least `kSide` values. The last square on each axis may overlap
// the one before it.
template <typename T, int kSide>
SLIDE_INLINE void BySquares(const Transposition job) {
  const int64_t step = job.lanes * sizeof(T);
  const int64_t last_value = job.count - kSide;
  const int64_t last_lane = std::max<int64_t>(job.lanes - kSide, 0);
  for (int64_t lane = 0; lane < job.lanes; ++lane) Fetch(job.next[lane]);
  for (int64_t values = 0; values < job.count; values += kSide) {
    const int64_t value = std::min(values, last_value);
    // With few lanes, each line runs over into the next ones, and those of the
    // last squares would leave the output.
    const bool overruns = (last_value - value + 1) * job.lanes < kSide;
    std::byte spare[kSide * kSide * sizeof(T)];
    std::byte* const out = job.out + value * step;
    for (int64_t lanes = 0; lanes < job.lanes; lanes += kSide) {
      const int64_t lane = std::min(lanes, last_lane);
      Square<T, kSide>(job, lane, value)
          .Store(overruns ? spare : out + lane * sizeof(T), step);
    }
    if (overruns) std::memcpy(out, spare, kSide * step);
  }
}

template <int64_t kBytes>
void OneByOne(const Transposition job) {
  std::byte* out = job.out;
  for (int64_t i = 0; i < job.count; ++i) {
    for (int64_t lane = 0; lane < job.lanes; ++lane, out += kBytes) {
      std::memcpy(out, job.in[lane] + i * kBytes, kBytes);
    }
  }
}

template <typename T>
void With16(const Transposition& job) {
  constexpr int kSide = 16 / sizeof(T);
  job.count >= kSide ? BySquares<T, kSide>(job) : OneByOne<sizeof(T)>(job);
}

// AVX2 cannot zip across the halves of a vector, so it would gain nothing.
template <typename T>
SLIDE_AVX512 void With64(const Transposition& job) {
  constexpr int kSide = 64 / sizeof(T);
  const int64_t most = std::min(job.count, 2 * job.lanes - 1);
  if (most >= kSide) return BySquares<T, kSide>(job);
  if (most >= kSide / 2) return BySquares<T, kSide / 2>(job);
  With16<T>(job);
}

}  // namespace

void Transpose(LanePlaces in, LanePlaces next, int64_t lanes, int64_t count,
               int64_t value_bytes, std::byte* out, VectorBytes vector) {
  const Transposition job{in, next, lanes, count, out};
  const bool wide = vector == VectorBytes::k64;
  switch (value_bytes) {
    case 1:
      return With16<uint8_t>(job);
    case 2:
      return With16<uint16_t>(job);
    case 4:
      return wide ? With64<uint32_t>(job) : With16<uint32_t>(job);
    case 8:
      return wide ? With64<uint64_t>(job) : With16<uint64_t>(job);
    default:
      return OneByOne<16>(job);
  }
}

}  // namespace tf_sliding
