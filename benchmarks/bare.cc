// The limit: windows copied into one reused batch, with no TensorFlow.

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstring>
#include <thread>
#include <vector>

#ifdef __SSE2__
#include <immintrin.h>
#endif

namespace {

void CopyStreaming(char* out, const char* in, int64_t bytes) {
  int64_t done = 0;
#ifdef __SSE2__
  done = std::min<int64_t>(-reinterpret_cast<uintptr_t>(out) % 64, bytes);
  std::memcpy(out, in, done);
  for (; done + 64 <= bytes; done += 64) {
#ifdef __AVX512F__
    _mm512_stream_si512(reinterpret_cast<__m512i*>(out + done),
                        _mm512_loadu_si512(in + done));
#else
    for (int i = 0; i < 4; ++i) {
      _mm_stream_si128(
          reinterpret_cast<__m128i*>(out + done) + i,
          _mm_loadu_si128(reinterpret_cast<const __m128i*>(in + done) + i));
    }
#endif
  }
#endif
  std::memcpy(out + done, in + done, bytes - done);
}

// Calls `copy(first, i)` for window `first + i` of the batch that begins at
// `first`, `passes` times over. Each batch is complete before the next is
// begun.
template <typename Copy>
void InBatches(int64_t count, int64_t batch_size, int64_t passes,
               int64_t threads, Copy copy) {
  std::atomic<int64_t> finished_shares = 0;
  const auto work = [=, &finished_shares](int64_t thread) {
    int64_t batches = 0;
    for (int64_t pass = 0; pass < passes; ++pass) {
      for (int64_t first = 0; first < count; first += batch_size) {
        const int64_t size = std::min(batch_size, count - first);
        const int64_t end = size * (thread + 1) / threads;
        for (int64_t i = size * thread / threads; i < end; ++i) {
          copy(first, i);
        }
        if (threads == 1) continue;
        ++finished_shares;
        for (++batches; finished_shares < batches * threads;) continue;
      }
    }
  };
  std::vector<std::thread> helpers;
  for (int64_t i = 1; i < threads; ++i) helpers.emplace_back(work, i);
  work(0);
  for (std::thread& helper : helpers) helper.join();
}

}  // namespace

// Copies the `count` windows that begin at the bytes `starts` of `data`.
extern "C" void CopyBatches(const char* data, const int64_t* starts,
                            int64_t count, int64_t window_bytes,
                            int64_t batch_size, char* batch, int64_t passes,
                            int64_t threads, int64_t streaming) {
  InBatches(count, batch_size, passes, threads, [=](int64_t first, int64_t i) {
    char* out = batch + i * window_bytes;
    if (streaming) {
      CopyStreaming(out, data + starts[first + i], window_bytes);
    } else {
      std::memcpy(out, data + starts[first + i], window_bytes);
    }
  });
}

// Likewise for patches, which are some planes of some lines each.
extern "C" void CopyPatches(const char* data, const int64_t* starts,
                            int64_t count, int64_t planes, int64_t plane_step,
                            int64_t lines, int64_t line_step,
                            int64_t line_bytes, int64_t batch_size, char* batch,
                            int64_t passes, int64_t threads) {
  InBatches(count, batch_size, passes, threads, [=](int64_t first, int64_t i) {
    char* out = batch + i * planes * lines * line_bytes;
    for (int64_t plane = 0; plane < planes; ++plane) {
      const char* in = data + starts[first + i] + plane * plane_step;
      for (int64_t line = 0; line < lines; ++line, out += line_bytes)
        std::memcpy(out, in + line * line_step, line_bytes);
    }
  });
}
