#include "cc/core/copying/transpose.h"

#include <algorithm>
#include <cstring>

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

// `kSide` values of as many lanes, held in registers. A zip stays within
// `kPart` of them, which is all or half.
template <typename T, int kSide, int kPart>
class Square {
 public:
  SLIDE_INLINE Square(const std::byte* const* lanes, int64_t first_value) {
#pragma GCC unroll 16
    for (int i = 0; i < kSide; ++i) {
      lines_[i] = *reinterpret_cast<const Unaligned*>(lanes[i] +
                                                      first_value * sizeof(T));
    }
    constexpr auto kPlaces = std::make_index_sequence<kSide>();
    if constexpr (kPart < kSide) {
      SwapCorners(kPlaces);
    }
    // A zip rotates the bits of each value's place by one. Half a turn swaps
    // its line and its column.
#pragma GCC unroll 4
    for (int turned = 1; turned < kPart; turned *= 2) ZipHalves(kPlaces);
  }

  SLIDE_INLINE void Store(std::byte* out, int64_t step) const {
#pragma GCC unroll 16
    for (int i = 0; i < kSide; ++i) {
      *reinterpret_cast<Unaligned*>(out + i * step) = lines_[i];
    }
  }

 private:
  typedef T Vector __attribute__((vector_size(kSide * sizeof(T))));
  typedef Vector Unaligned __attribute__((aligned(1), may_alias));

  // Places count through `a`, and on through `b`.
  template <size_t... kPlace>
  static SLIDE_INLINE void Pick(const Vector& a, const Vector& b,
                                Vector& picked) {
#ifdef __clang__
    picked = __builtin_shufflevector(a, b, kPlace...);
#else
    picked = __builtin_shuffle(a, b, Vector{kPlace...});
#endif
  }

  // After this, each quarter of the square is to be transposed where it is.
  template <size_t... kPlace>
  SLIDE_INLINE void SwapCorners(std::index_sequence<kPlace...>) {
    const Vector before[] = {lines_[kPlace]...};
#pragma GCC unroll 8
    for (int i = 0; i < kPart; ++i) {
      const Vector &a = before[i], &b = before[kPart + i];
      Pick<kPlace + kPlace / kPart * kPart...>(a, b, lines_[i]);
      Pick<kPlace + kPlace / kPart * kPart + kPart...>(a, b, lines_[kPart + i]);
    }
  }

  // Where a zip finds a value. It takes from two lines in turn.
  static constexpr size_t Zipped(size_t place) {
    return place / kPart * kPart + place % kPart / 2 + place % 2 * kSide;
  }

  template <size_t... kPlace>
  SLIDE_INLINE void ZipHalves(std::index_sequence<kPlace...>) {
    constexpr int kHalf = kPart / 2;
    const Vector before[] = {lines_[kPlace]...};
#pragma GCC unroll 8
    for (int i = 0; i < kSide / 2; ++i) {
      const int upper = i / kHalf * kPart + i % kHalf;
      const Vector &a = before[upper], &b = before[upper + kHalf];
      Pick<Zipped(kPlace)...>(a, b, lines_[2 * i]);
      Pick<Zipped(kPlace) + kHalf...>(a, b, lines_[2 * i + 1]);
    }
  }

  Vector lines_[kSide];
};

// Stacks the `kSide` lanes from `first_lane` on. There are at least as many
// values, and the last square may overlap the one before it.
template <typename T, int kSide, int kPart>
SLIDE_INLINE void StackLanes(const Transposition job, int64_t first_lane) {
  constexpr int64_t kLine = 64;
  const std::byte *in[kSide], *next[kSide];
#pragma GCC unroll 16
  for (int i = 0; i < kSide; ++i) {
    // The last lane stands in for those that there are not.
    const int64_t lane = std::min(first_lane + i, job.lanes - 1);
    in[i] = job.in[lane];
    Fetch(next[i] = job.next[lane]);
  }
  const int64_t step = job.lanes * sizeof(T);
  const int64_t last_value = job.count - kSide;
  for (int64_t values = 0; values < job.count; values += kSide) {
    if (const int64_t done = values * sizeof(T); done % kLine == 0) {
      for (const std::byte* lane : next) Fetch(lane + done + kLine - 1);
    }
    const int64_t value = std::min(values, last_value);
    // With few lanes, each line runs over into the next ones, and those of the
    // last squares would leave the output.
    const bool overruns = (last_value - value + 1) * job.lanes < kSide;
    std::byte spare[kSide * kSide * sizeof(T)];
    std::byte* const out = job.out + value * step + first_lane * sizeof(T);
    Square<T, kSide, kPart>(in, value).Store(overruns ? spare : out, step);
    if (overruns) std::memcpy(out, spare, kSide * step);
  }
}

// A few lanes at a time, from end to end. A file's columns tend to lie a power
// of two apart, where the cache has room for only a few lines.
template <typename T, int kSide, int kPart = kSide>
SLIDE_INLINE void BySquares(const Transposition job) {
  const int64_t last_lane = std::max<int64_t>(job.lanes - kSide, 0);
  for (int64_t lane = 0; lane < job.lanes; lane += kSide)
    StackLanes<T, kSide, kPart>(job, std::min(lane, last_lane));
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

// Whether a square of `side` would be more than half full.
bool Fills(const Transposition& job, int64_t side) {
  return job.count >= side && 2 * job.lanes > side;
}

// AVX2 cannot zip across the halves of a vector.
template <typename T>
SLIDE_AVX2 void With32(const Transposition& job) {
  constexpr int kSide = 32 / sizeof(T);
  Fills(job, kSide) ? BySquares<T, kSide, kSide / 2>(job) : With16<T>(job);
}

template <typename T>
SLIDE_AVX512 void With64(const Transposition& job) {
  constexpr int kSide = 64 / sizeof(T);
  Fills(job, kSide) ? BySquares<T, kSide>(job) : With32<T>(job);
}

template <typename T>
void With(VectorBytes vector, const Transposition& job) {
  if (vector == VectorBytes::k64) return With64<T>(job);
  vector == VectorBytes::k32 ? With32<T>(job) : With16<T>(job);
}

}  // namespace

void Transpose(LanePlaces in, LanePlaces next, int64_t lanes, int64_t count,
               int64_t value_bytes, std::byte* out, VectorBytes vector) {
  const Transposition job{in, next, lanes, count, out};
  switch (value_bytes) {
    case 1:
      return With16<uint8_t>(job);
    case 2:
      return With16<uint16_t>(job);
    case 4:
      return With<uint32_t>(vector, job);
    case 8:
      return With<uint64_t>(vector, job);
    default:
      return OneByOne<16>(job);
  }
}

}  // namespace tf_sliding
