#include "cc/core/copying/transpose.h"

#include <vector>

#include "gtest/gtest.h"

namespace tf_sliding {
namespace {

using Bytes = std::vector<std::byte>;

// Each lane is an allocation of its own, so a sanitizer sees any overrun.
void CheckTranspose(int64_t lanes, int64_t count, int64_t value_bytes,
                    VectorBytes vector) {
  constexpr int64_t kSkip = 3, kGuard = 64;
  std::vector<Bytes> in(lanes, Bytes(kSkip + count * value_bytes));
  std::vector<const std::byte*> starts;
  for (const Bytes& lane : in) starts.push_back(lane.data());
  Bytes expected(1);
  for (int64_t i = 0; i < count; ++i) {
    for (Bytes& lane : in) {
      for (int64_t j = 0; j < value_bytes; ++j) {
        expected.push_back(std::byte(1 + expected.size() % 251));
        lane[kSkip + i * value_bytes + j] = expected.back();
      }
    }
  }
  expected.resize(expected.size() + kGuard);

  Bytes out(expected.size());
  Transpose({starts.data(), kSkip}, {starts.data(), 0}, lanes, count,
            value_bytes, &out[1], vector);
  EXPECT_TRUE(out == expected) << lanes << " lanes of " << count
                               << " values of " << value_bytes << " bytes";
}

TEST(TransposeTest, EveryShapeIsStackedAndNothingElseWritten) {
  for (VectorBytes vector : {VectorBytes::k16, WidestVector()}) {
    for (int64_t value_bytes : {1, 2, 4, 8, 16}) {
      for (int64_t lanes : {1, 2, 3, 4, 5, 7, 8, 9, 14, 15, 16, 17, 33}) {
        for (int64_t count = 0; count < 50; ++count) {
          CheckTranspose(lanes, count, value_bytes, vector);
        }
      }
    }
  }
}

TEST(TransposeTest, Avx2IsRightWhereThereAreWiderVectorsToo) {
  if (WidestVector() < VectorBytes::k32) GTEST_SKIP() << "This needs AVX2.";
  for (int64_t value_bytes : {4, 8}) {
    for (int64_t lanes = 1; lanes < 20; ++lanes) {
      for (int64_t count = 0; count < 40; ++count) {
        CheckTranspose(lanes, count, value_bytes, VectorBytes::k32);
      }
    }
  }
}

}  // namespace
}  // namespace tf_sliding
