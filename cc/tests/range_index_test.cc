#include "cc/core/geometry/range_index.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <vector>

namespace tf_sliding {
namespace {

TEST(RangeIndexTest, AgreesWithABinarySearch) {
  std::mt19937_64 random(0);
  for (int trial = 0; trial < 2000; ++trial) {
    const int bits = trial % 58;
    std::vector<int64_t> ends;
    int64_t end = 0;
    for (int i = trial % 17; i >= 0; --i) {
      // A third of the ranges are empty.
      if (random() % 3 > 0 || end + i == 0)
        end += 1 + random() % (int64_t{1} << bits);
      ends.push_back(end);
    }
    const RangeIndex index(ends.data(), ends.size());
    for (int64_t edge : ends) {
      for (int64_t number : {edge - 1, edge, edge / 2}) {
        if (number < 0 || number >= end) continue;
        ASSERT_EQ(
            index.Find(number),
            std::upper_bound(ends.begin(), ends.end(), number) - ends.begin());
      }
    }
  }
}

}  // namespace
}  // namespace tf_sliding
