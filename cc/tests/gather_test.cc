#include "cc/core/copying/gather.h"

#include <algorithm>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include "cc/core/copying/copy.h"
#include "gtest/gtest.h"

namespace tf_sliding {
namespace {

using Bytes = std::vector<std::byte>;

constexpr std::byte kPadByte{0xee};

std::byte ByteOf(int64_t row, int64_t index) {
  return static_cast<std::byte>(row * 37 + index);
}

// Each block is an allocation of its own, so a sanitizer sees any overrun.
struct Rows {
  Rows(const std::vector<int64_t>& block_ends, int64_t row_bytes) {
    int64_t row = 0;
    for (int64_t end : block_ends) {
      Bytes& bytes = memory.emplace_back((end - row) * row_bytes);
      for (size_t i = 0; i < bytes.size(); ++i) {
        bytes[i] = ByteOf(row + i / row_bytes, i % row_bytes);
      }
      blocks.push_back({row, end, bytes.data()});
      row = end;
    }
  }
  BlockFinder finder() const {
    return {blocks.data(), blocks.data() + blocks.size()};
  }

  std::vector<Bytes> memory;
  std::vector<Block> blocks;
};

TEST(GatherTest, GatherAndMasksEqualARowByRowLoop) {
  std::mt19937 random(1);
  const auto draw = [&](int64_t least, int64_t most) {
    return std::uniform_int_distribution<int64_t>(least, most)(random);
  };
  for (int trial = 0; trial < 20000; ++trial) {
    const int64_t row_bytes =
        std::vector{1, 2, 3, 4, 8, 12, 16, 17, 32, 40, 64, 65}[draw(0, 11)];
    std::vector<int64_t> block_ends = {draw(1, 40)};
    while (draw(0, 2) > 0) block_ends.push_back(block_ends.back() + draw(1, 9));
    const Rows rows(block_ends, row_bytes);
    std::vector<OffsetRange> ranges;
    do {
      ranges.push_back(
          {draw(-6, 6), draw(1, 12), draw(0, 1) ? 1 : draw(-3, 3)});
    } while (draw(0, 2) == 0);
    const Offsets offsets = *Offsets::Make(ranges);
    const Pad pad = draw(0, 1) ? Pad::kEdge : Pad::kValue;

    std::vector<Window> windows(draw(1, 20));
    Bytes expected;
    std::vector<bool> expected_mask;
    for (Window& window : windows) {
      const int64_t anchor = draw(0, block_ends.back() - 1);
      window = {anchor, draw(0, anchor), draw(anchor + 1, block_ends.back())};
      for (const OffsetRange& range : ranges) {
        for (int64_t j = 0; j < range.count; ++j) {
          const int64_t row = anchor + range.first + j * range.stride;
          const int64_t inside =
              std::clamp(row, window.run_begin, window.run_end - 1);
          expected_mask.push_back(row == inside);
          for (int64_t i = 0; i < row_bytes; ++i) {
            expected.push_back(row == inside || pad == Pad::kEdge
                                   ? ByteOf(inside, i)
                                   : kPadByte);
          }
        }
      }
    }

    Bytes gathered(expected.size());
    ASSERT_TRUE(Gather(offsets, windows.data(), windows.size(),
                       {rows.finder(), row_bytes, pad, &kPadByte, 1},
                       CopyBytes{}, gathered.data()));
    ASSERT_EQ(gathered, expected);
    const auto mask = std::make_unique<bool[]>(expected_mask.size());
    WriteMasks(offsets, windows.data(), windows.size(), mask.get());
    ASSERT_TRUE(
        std::equal(expected_mask.begin(), expected_mask.end(), mask.get()));
  }
}

TEST(GatherTest, ScatteredAnchorsFindTheirBlocks) {
  const Offsets offsets = *Offsets::Make({{-1, 3, 1}});
  const std::vector<int64_t> cuts[] = {
      {23}, {7, 14, 21, 23}, {2, 3, 19, 23}, {15, 17, 20, 23}};
  std::vector<int64_t> anchors;
  Bytes expected;
  for (int64_t i = 0; i < 21; ++i) {
    const int64_t anchor = anchors.emplace_back(1 + i * 8 % 21);
    for (int64_t offset : {-1, 0, 1})
      expected.push_back(ByteOf(anchor + offset, 0));
  }
  for (const std::vector<int64_t>& block_ends : cuts) {
    Rows rows(block_ends, 1);
    Bytes out(expected.size());
    const auto gathers = [&] {
      return Gather(offsets, WindowList::AtAnchors(anchors.data(), 23),
                    anchors.size(), {rows.finder(), 1}, CopyBytes{},
                    out.data());
    };
    ASSERT_TRUE(gathers());
    ASSERT_EQ(out, expected);
    rows.blocks.erase(rows.blocks.begin());
    ASSERT_FALSE(gathers());
  }
}

TEST(GatherTest, CopyingPastTheCacheKeepsEveryByte) {
  const Rows rows({1}, 9000);
  for (int64_t skew = 0; skew < 70; ++skew) {
    const int64_t bytes = 8000 + 3 * skew;
    Bytes out(skew + bytes);
    CopyBytes(/*past_cache=*/true)(&out[skew], &rows.memory[0][1], bytes, 1,
                                   bytes);
    ASSERT_TRUE(std::equal(out.begin() + skew, out.end(), &rows.memory[0][1]));
  }
}

TEST(GatherTest, GatherFailsOnARowThatIsNotHeld) {
  Rows rows({2, 3, 6}, 1);
  rows.blocks.erase(rows.blocks.begin() + 1);
  const auto gathers = [&](OffsetRange range, Window window) {
    Bytes out(range.count);
    return Gather(*Offsets::Make({range}), &window, 1, {rows.finder(), 1},
                  CopyBytes{}, out.data());
  };
  ASSERT_TRUE(gathers({0, 3, 2}, {1, 0, 6}));
  ASSERT_FALSE(gathers({0, 3, 1}, {1, 0, 6}));
  ASSERT_FALSE(gathers({0, 2, 1}, {4, 0, 5}));
  rows.blocks.clear();
  ASSERT_FALSE(gathers({0, 1, 1}, {0, 0, 6}));
}

TEST(GatherTest, GatherLeavesObjectsInTheirRows) {
  const std::vector<std::string> rows = {
      std::string(50, 'a'), std::string(50, 'b'), std::string(50, 'c')};
  const Block block{0, 3, reinterpret_cast<const std::byte*>(rows.data())};
  const std::vector<Window> windows = {{0, 0, 3}, {1, 0, 3}};
  const auto assign = [](std::string& to, const std::string& from) {
    to = from;
  };
  std::vector<std::string> out(4);
  ASSERT_TRUE(Gather(*Offsets::Make({{0, 2, 1}}), windows.data(), 2,
                     {{&block, &block + 1}, sizeof(std::string)},
                     CopyObjects<std::string, decltype(assign)>{assign},
                     reinterpret_cast<std::byte*>(out.data())));
  ASSERT_EQ(out, (std::vector{rows[0], rows[1], rows[1], rows[2]}));
  ASSERT_EQ(rows[1], std::string(50, 'b'));
}

}  // namespace
}  // namespace tf_sliding
