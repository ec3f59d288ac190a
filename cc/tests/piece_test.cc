#include "cc/core/copying/piece.h"

#include <vector>

#include "gtest/gtest.h"

namespace tf_sliding {
namespace {

using Bytes = std::vector<uint8_t>;
using Shorts = std::vector<int16_t>;
using Times = std::vector<int64_t>;

constexpr int64_t kDay = 86'400'000'000'000;

// A piece whose values take as many bytes in a tensor as in `file`.
template <typename Stored>
Piece PieceOf(const std::vector<Stored>& file, Encoding encoding,
              int64_t step = sizeof(Stored)) {
  const auto* bytes = reinterpret_cast<const std::byte*>(file.data());
  return {bytes, 0, step, encoding, 1, 0, sizeof(Stored)};
}

template <typename Values>
Values Decoded(const Piece& piece, RowRange rows, int64_t width = 1) {
  Values out(rows.count * width);
  EXPECT_EQ(piece.Decode(rows, width, reinterpret_cast<std::byte*>(out.data())),
            TimeError::kNone);
  return out;
}

TimeError ErrorOf(int64_t stored, Encoding encoding, int64_t tick = 1,
                  int64_t origin = 0) {
  const Times file = {stored};
  Piece piece = PieceOf(file, encoding);
  piece.tick = tick;
  piece.origin = origin;
  std::byte out[sizeof stored];
  return piece.Decode({0, 1, 1}, 1, out);
}

TEST(PieceTest, ReadsEveryOtherRowBackwards) {
  const Shorts file = {-1, 0, 1, 2, 10, 11, 12, 20, 21, 22};
  Piece piece = PieceOf(file, Encoding::kPlain, 6);
  piece.position = 2;
  EXPECT_EQ(Decoded<Shorts>(piece, {2, 2, -2}, 2), (Shorts{20, 21, 0, 1}));
}

TEST(PieceTest, BitsCountFromTheLowestAndCrossBytes) {
  const Bytes file = {0b1010'0000, 0b0000'0101};
  Piece piece = PieceOf(file, Encoding::kBits);
  piece.position = 5;
  EXPECT_EQ(Decoded<Bytes>(piece, {0, 6, 1}), (Bytes{1, 0, 1, 1, 0, 1}));
  EXPECT_EQ(Decoded<Bytes>(piece, {1, 2, 2}), (Bytes{0, 1}));
}

TEST(PieceTest, AnyByteButZeroIsTrue) {
  const Bytes file = {0, 1, 2, 255};
  EXPECT_EQ(Decoded<Bytes>(PieceOf(file, Encoding::kBytes), {0, 4, 1}),
            (Bytes{0, 1, 1, 1}));
}

TEST(PieceTest, EachPartOfAComplexNumberIsSwappedByItself) {
  const Bytes file = {1, 2, 3, 4, 5, 6, 7, 8};
  Piece piece = PieceOf(file, Encoding::kSwapped, 8);
  piece.value_bytes = 8;
  piece.tick = 4;
  Bytes out(8);
  piece.Decode({0, 1, 1}, 1, reinterpret_cast<std::byte*>(out.data()));
  EXPECT_EQ(out, (Bytes{4, 3, 2, 1, 8, 7, 6, 5}));
}

TEST(PieceTest, NarrowTicksKeepTheirSignAndAreScaled) {
  const std::vector<int32_t> file = {-2, 3};
  Piece piece = PieceOf(file, Encoding::kTicks32);
  piece.value_bytes = 8;
  piece.tick = kDay;
  piece.origin = 7;
  EXPECT_EQ(Decoded<Times>(piece, {0, 2, 1}),
            (Times{7 - 2 * kDay, 7 + 3 * kDay}));
}

TEST(PieceTest, RowNumbersNeedNoFile) {
  const Piece piece{nullptr, 0, 0, Encoding::kRowNumber, -2, 100, 8};
  EXPECT_TRUE(piece.Fits(1000, 1, 0));
  EXPECT_EQ(Decoded<Times>(piece, {1, 3, 2}), (Times{98, 94, 90}));
}

TEST(PieceTest, MonthsFollowTheLeapYears) {
  // December 1969, and March of 1900, 2000 and 2100.
  const Times file = {-1, -838, 362, 1562};
  EXPECT_EQ(Decoded<Times>(PieceOf(file, Encoding::kMonths), {0, 4, 1}),
            (Times{-31 * kDay, -25508 * kDay, 11017 * kDay, 47541 * kDay}));
}

TEST(PieceTest, AMonthAfterApril2262Overflows) {
  EXPECT_EQ(ErrorOf(3507, Encoding::kMonths), TimeError::kNone);
  EXPECT_EQ(ErrorOf(3508, Encoding::kMonths), TimeError::kOverflow);
  EXPECT_EQ(ErrorOf(INT64_MAX, Encoding::kMonths), TimeError::kOverflow);
}

TEST(PieceTest, TheTickOrTheOriginMayOverflow) {
  constexpr int64_t kHalf = INT64_MAX / 2;
  EXPECT_EQ(ErrorOf(kHalf, Encoding::kTicks64, 2, 1), TimeError::kNone);
  EXPECT_EQ(ErrorOf(kHalf, Encoding::kTicks64, 2, 2), TimeError::kOverflow);
  EXPECT_EQ(ErrorOf(kHalf + 1, Encoding::kTicks64, 2), TimeError::kOverflow);
}

TEST(PieceTest, AMissingTimeIsReported) {
  EXPECT_EQ(ErrorOf(INT64_MIN, Encoding::kTicks64), TimeError::kNotATime);
}

TEST(PieceTest, RowsWithStridesComeOutInRowMajorOrder) {
  // Three rows of 2 x 2 in Fortran order. The digits are a value's indexes.
  const Shorts file = {0, 100, 200, 10, 110, 210, 1, 101, 201, 11, 111, 211};
  const int64_t extents[] = {2, 2}, strides[] = {6, 12};
  Piece piece = PieceOf(file, Encoding::kPlain);
  piece.layout = {extents, strides, 2};
  EXPECT_EQ(Decoded<Shorts>(piece, {1, 2, 1}, 4),
            (Shorts{100, 101, 110, 111, 200, 201, 210, 211}));
  EXPECT_EQ(Decoded<Shorts>(piece, {0, 2, 2}, 4),
            (Shorts{0, 1, 10, 11, 200, 201, 210, 211}));
}

TEST(PieceTest, FitsUpToTheLastByte) {
  const Piece piece{nullptr, 3, 10, Encoding::kPlain, 1, 0, 4};
  EXPECT_TRUE(piece.Fits(3, 2, 31));
  EXPECT_FALSE(piece.Fits(3, 2, 30));
}

TEST(PieceTest, FitsUpToTheLastBit) {
  const Piece piece{nullptr, 3, 1, Encoding::kBits, 1, 0, 1};
  EXPECT_TRUE(piece.Fits(13, 1, 2));
  EXPECT_FALSE(piece.Fits(14, 1, 2));
}

TEST(PieceTest, ReversedRowsFitDownToTheFirstByte) {
  const Piece piece{nullptr, 8, -4, Encoding::kPlain, 1, 0, 4};
  EXPECT_TRUE(piece.Fits(3, 1, 12));
  EXPECT_FALSE(piece.Fits(4, 1, 12));
}

TEST(PieceTest, AStepThatWrapsAroundDoesNotFit) {
  const Piece piece{nullptr, 0, int64_t{1} << 62, Encoding::kPlain, 1, 0, 4};
  EXPECT_FALSE(piece.Fits(5, 1, 100));
}

TEST(PieceTest, TheStridesOfARowMustFitToo) {
  const int64_t extents[] = {2}, strides[] = {100};
  const Piece piece{nullptr, 0, 4, Encoding::kPlain,
                    1,       0, 4, {extents, strides, 1}};
  EXPECT_TRUE(piece.Fits(3, 2, 112));
  EXPECT_FALSE(piece.Fits(3, 2, 111));
}

}  // namespace
}  // namespace tf_sliding
