#include "cc/core/copying/spans.h"

namespace tf_sliding {
namespace {

using internal::CopyParts;
using internal::CopyShort;
using internal::Move;

constexpr int64_t kLine = 64;
// With less at once, the loop itself sets the pace.
constexpr int64_t kStep = 2 * kLine;
// From these sizes on, `memcpy` beats a loop: soon for spans that overlap, and
// so are in the cache, but late for scattered ones, and for any on AMD.
constexpr int64_t kLongSpan = 1 << 10;
constexpr int64_t kLongScatteredSpan = 64 << 10;
constexpr int64_t kStreamedSpan = 4096;
// A store must first read its line, and stores wait in order. Prefetches do
// not. Stores of whole lines gain nothing from them.
constexpr int64_t kOutputAhead = 1024;

// Starts on a later span, whose page may take long to find.
template <typename Start>
SLIDE_INLINE void FetchAhead(Start start, int64_t i, int64_t count) {
  constexpr int64_t kSpansAhead = 4;
  if (i + kSpansAhead >= count) return;
  __builtin_prefetch(start(i + kSpansAhead));
  __builtin_prefetch(start(i + kSpansAhead) + kLine);
}

// For spans of at least a step. Only the first and the last stores of each may
// straddle two lines.
template <int64_t kVector, typename Start>
SLIDE_INLINE void CopyInSteps(Start start, int64_t bytes, int64_t count,
                              std::byte* out) {
  const int64_t last = bytes - kStep;
  for (int64_t i = 0; i < count; ++i, out += bytes) {
    const std::byte* in = start(i);
    FetchAhead(start, i, count);
    const std::byte* next = start(std::min(i + 1, count - 1));
    Move<kVector, kVector>(out, in);
    for (int64_t done = -reinterpret_cast<uintptr_t>(out) % kVector;
         done < last; done += kStep) {
      for (int64_t line = done; line < done + kStep; line += kLine) {
        __builtin_prefetch(next + line, /*rw=*/0, /*locality=*/2);
        if constexpr (kVector < kLine)
          __builtin_prefetch(out + line + kOutputAhead, /*rw=*/1);
      }
      Move<kStep, kVector>(out + done, in + done);
    }
    Move<kStep, kVector>(out + last, in + last);
  }
}

// `memcpy` would stream too, but it sees one window and not the batch.
void Stream(VectorBytes vector, std::byte* out, const std::byte* in,
            int64_t bytes) {
  const int64_t head = -reinterpret_cast<uintptr_t>(out) % kLine;
  const int64_t end = bytes - (bytes - head) % kLine;
  std::memcpy(out, in, head);
  StreamLines(vector, out + head, in + head, end - head);
  std::memcpy(out + end, in + end, bytes - end);
}

template <int64_t kVector, typename Start>
SLIDE_INLINE void CopyEach(Start start, int64_t bytes, int64_t count,
                           int64_t long_span, bool past_cache, std::byte* out) {
  if (past_cache && bytes >= kStreamedSpan) {
    for (int64_t i = 0; i < count; ++i, out += bytes) {
      FetchAhead(start, i, count);
      Stream(VectorBytes{kVector}, out, start(i), bytes);
    }
    FinishStreaming();
  } else if (bytes >= long_span) {
    for (int64_t i = 0; i < count; ++i)
      std::memcpy(out + i * bytes, start(i), bytes);
  } else if (bytes > 3 * kLine) {
    CopyInSteps<kVector>(start, bytes, count, out);
  } else if (bytes > 2 * kLine) {
    CopyParts<3, kLine, kVector>(start, bytes, count, out);
  } else {
    CopyShort<kLine, kVector>(start, bytes, count, out);
  }
}

template <int64_t kVector>
SLIDE_INLINE void CopyWith(const Spans& spans, bool past_cache,
                           std::byte* out) {
  const auto listed = [starts = spans.starts](int64_t i) { return starts[i]; };
  const auto spaced = [first = spans.first, step = spans.step](int64_t i) {
    return first + i * step;
  };
  spans.starts ? CopyEach<kVector>(listed, spans.bytes, spans.count,
                                   kLongScatteredSpan, past_cache, out)
               : CopyEach<kVector>(spaced, spans.bytes, spans.count,
                                   IsAmd() ? kLongScatteredSpan : kLongSpan,
                                   past_cache, out);
}

SLIDE_AVX2 void CopyWith32(const Spans& spans, bool past_cache,
                           std::byte* out) {
  CopyWith<32>(spans, past_cache, out);
}

SLIDE_AVX512 void CopyWith64(const Spans& spans, bool past_cache,
                             std::byte* out) {
  CopyWith<64>(spans, past_cache, out);
}

}  // namespace

void CopySpans(const Spans& spans, bool past_cache, std::byte* out,
               VectorBytes vector) {
  if (spans.bytes == 0) return;
  if (vector == VectorBytes::k64) return CopyWith64(spans, past_cache, out);
  if (vector == VectorBytes::k32) return CopyWith32(spans, past_cache, out);
  CopyWith<16>(spans, past_cache, out);
}

}  // namespace tf_sliding
