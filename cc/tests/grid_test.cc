#include "cc/core/geometry/grid.h"

#include <array>
#include <vector>

#include "gtest/gtest.h"

namespace tf_sliding {
namespace {

using Position = std::array<int64_t, 3>;

std::vector<Position> Positions(Cover cover, bool pads) {
  PatchGrid grid({{2, 2}, {3, 1}}, cover, pads);
  const int64_t extents[][2] = {{5, 3}, {0, 9}, {1, 4}};
  for (const int64_t* item : extents) EXPECT_TRUE(grid.AddItem(item, 99));
  std::vector<Position> found(grid.size());
  for (int64_t i = 0; i < grid.size(); ++i)
    found[i][0] = grid.Locate(i, &found[i][1]);
  return found;
}

TEST(PatchGridTest, CoversAndPads) {
  using Expected = std::vector<Position>;
  EXPECT_EQ(Positions(Cover::kNone, false), (Expected{{0, 0, 0}, {0, 2, 0}}));
  EXPECT_EQ(Positions(Cover::kLastCorner, true),
            (Expected{{0, 0, 0}, {0, 2, 0}, {0, 3, 0}, {2, 0, 0}, {2, 0, 1}}));
}

TEST(PatchGridTest, APaddedCoverKeepsTheGrid) {
  EXPECT_EQ(Positions(Cover::kPad, true)[2], (Position{0, 4, 0}));
}

TEST(PatchGridTest, CountsWithoutOverflow) {
  PatchGrid grid({{1, 1}, {1, 1}, {1, 1}, {2, 1}}, Cover::kNone, false);
  const int64_t none[] = {INT64_MAX, INT64_MAX, INT64_MAX, 1};
  const int64_t many[] = {INT64_MAX, INT64_MAX, INT64_MAX, 2};
  EXPECT_TRUE(grid.AddItem(none, INT64_MAX));
  EXPECT_EQ(grid.size(), 0);
  EXPECT_FALSE(grid.AddItem(many, INT64_MAX));
}

}  // namespace
}  // namespace tf_sliding
