#include <algorithm>
#include <cmath>
#include <map>
#include <memory>
#include <numeric>
#include <vector>

#include "cc/core/orders/permutation.h"
#include "gtest/gtest.h"

namespace tf_sliding {
namespace {

std::vector<int64_t> Order(int64_t size, int64_t seed, int64_t epoch) {
  std::vector<int64_t> order(size);
  std::iota(order.begin(), order.end(), 0);
  Permutation(size, seed, epoch).Apply(order.data(), size);
  return order;
}

// Whether counts that should be equal are so within five standard deviations.
template <typename Key>
bool LooksUniform(const std::map<Key, int>& counts, size_t cells, int draws) {
  const double expected = static_cast<double>(draws) / cells;
  double chi_square = 0;
  for (const auto& [key, count] : counts) {
    chi_square += std::pow(count - expected, 2) / expected;
  }
  return counts.size() == cells &&
         chi_square < cells + 5 * std::sqrt(2.0 * cells);
}

TEST(ShuffleTest, EveryIndexComesOnce) {
  std::vector<int64_t> sizes(300);
  std::iota(sizes.begin(), sizes.end(), 0);
  sizes.insert(sizes.end(), {4095, 4096, 4097, 65537, 100003});
  for (int64_t size : sizes) {
    std::vector<int64_t> order = Order(size, size, 1);
    std::sort(order.begin(), order.end());
    for (int64_t i = 0; i < size; ++i) ASSERT_EQ(order[i], i);
  }
}

TEST(ShuffleTest, EveryOrderOfASmallTableIsAsLikely) {
  size_t orders = 1;
  for (int64_t size = 2; size <= 6; ++size) {
    orders *= size;
    std::map<std::vector<int64_t>, int> counts;
    for (int epoch = 0; epoch < 30000; ++epoch) ++counts[Order(size, 0, epoch)];
    ASSERT_TRUE(LooksUniform(counts, orders, 30000));
  }
}

TEST(ShuffleTest, NeighboursInALargeOrderAreIndependent) {
  constexpr int64_t kSize = 250000;
  const std::vector<int64_t> order = Order(kSize, 3, 0);
  for (const int64_t lag : {1, 2, 512}) {
    std::map<int64_t, int> coarse, fine;
    for (int64_t i = lag; i < kSize; ++i) {
      ++coarse[order[i] * 32 / kSize * 32 + order[i - lag] * 32 / kSize];
      ++fine[order[i] % 32 * 32 + order[i - lag] % 32];
    }
    ASSERT_TRUE(LooksUniform(coarse, 1024, kSize - lag));
    ASSERT_TRUE(LooksUniform(fine, 1024, kSize - lag));
  }
}

TEST(ShuffleTest, TheLargestOrderStaysInRange) {
  int64_t positions[] = {0, 1, (int64_t{1} << 62) - 1};
  Permutation(int64_t{1} << 62, -1, 0).Apply(positions, 3);
  for (int64_t index : positions) {
    ASSERT_GE(index, 0);
    ASSERT_LT(index, int64_t{1} << 62);
  }
}

// Stored checkpoints hold positions in these orders.
TEST(ShuffleTest, OrdersOfEverySizeStayAsReleased) {
  const int64_t size_first_last[][3] = {
      {2, 1, 0},
      {100, 65, 50},
      {2048, 1923, 1051},
      {4095, 1197, 1423},
      {4096, 898, 2807},
      {1000000, 610699, 61532},
      {8589934592, 2692897678, 4082708367},
  };
  for (const auto& [size, first, last] : size_first_last) {
    int64_t positions[] = {0, size - 1};
    Permutation(size, /*seed=*/7, /*epoch=*/3).Apply(positions, 2);
    EXPECT_EQ(positions[0], first) << size;
    EXPECT_EQ(positions[1], last) << size;
  }
}

TEST(PermutationTest, Avx2GivesTheSameOrder) {
  if (WidestVector() == VectorBytes::k16) GTEST_SKIP() << "No AVX2.";
  for (int64_t size : {int64_t{301}, int64_t{5000}, int64_t{199969},
                       (int64_t{1} << 33) + 5, int64_t{1} << 62}) {
    std::vector<int64_t> narrow(301);
    std::iota(narrow.begin(), narrow.end(), size - 301);
    std::vector<int64_t> wide = narrow;
    Permutation(size, 1, 2).Apply(narrow.data(), 301, VectorBytes::k16);
    Permutation(size, 1, 2).Apply(wide.data(), 301, VectorBytes::k32);
    EXPECT_EQ(narrow, wide);
  }
}

TEST(PermutationTest, WideVectorsGiveTheSameOrder) {
  if (WidestVector() != VectorBytes::k64) GTEST_SKIP() << "No AVX-512.";
  for (int64_t size :
       {int64_t{301}, int64_t{5000}, int64_t{1} << 33, int64_t{1} << 62}) {
    std::vector<int64_t> narrow(301);
    std::iota(narrow.begin(), narrow.end(), size - 301);
    std::vector<int64_t> wide = narrow;
    Permutation(size, 1, 2).Apply(narrow.data(), 301, VectorBytes::k16);
    Permutation(size, 1, 2).Apply(wide.data(), 301, VectorBytes::k64);
    EXPECT_EQ(narrow, wide);
  }
}

}  // namespace
}  // namespace tf_sliding
