// Python calls these through ctypes. An op would copy its arrays into tensors.

#include <numeric>

#include "cc/core/copying/stitch.h"

extern "C" void TfSlidingStitch(const tf_sliding::StitchJob* job) {
  tf_sliding::Stitch(*job);
}

// A stable counting sort, which sets `order` to the indexes of `codes`. `next`
// is 2^16 + 1 zeros, so that nothing is allocated here.
extern "C" void TfSlidingSortCodes(const uint16_t* codes, uint32_t count,
                                   uint32_t* next, uint32_t* order) {
  for (uint32_t i = 0; i < count; ++i) ++next[codes[i] + 1];
  std::partial_sum(next, next + (1 << 16), next);
  for (uint32_t i = 0; i < count; ++i) order[next[codes[i]]++] = i;
}
