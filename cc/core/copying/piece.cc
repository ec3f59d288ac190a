#include "cc/core/copying/piece.h"

#include <algorithm>
#include <cstring>

#include "cc/core/copying/boxes.h"
#include "cc/core/copying/copy.h"
#include "cc/core/copying/transpose.h"

namespace tf_sliding {
namespace {

constexpr int64_t kNumPyNotATime = INT64_MIN;

// Sets `*time`, in months since 1970, to that month's first nanosecond. Returns
// false if it does not fit.
bool BeginMonth(int64_t* time) {
  constexpr int64_t kDay = 86'400'000'000'000;
  // Beyond int64 nanoseconds, and yet after the year 0.
  constexpr int64_t kMostMonths = 12 * 1000;
  if (*time < -kMostMonths || *time > kMostMonths) return false;
  // In years that begin in March, a leap day comes last.
  constexpr int64_t kDaysBefore[] = {0,   31,  61,  92,  122, 153,
                                     184, 214, 245, 275, 306, 337};
  const auto days = [&](int64_t months_since_1970) {
    const int64_t months = 1970 * 12 + months_since_1970 - 2;
    const int64_t year = months / 12;
    return 365 * year + year / 4 - year / 100 + year / 400 +
           kDaysBefore[months % 12];
  };
  return !__builtin_mul_overflow(days(*time) - days(0), kDay, time);
}

// Writes the int64 that each of the numbers `get(i)` stands for.
template <typename Get>
TimeError Scale(const Piece piece, int64_t count, Get get, std::byte* out) {
  for (int64_t i = 0; i < count; ++i) {
    int64_t time = get(i);
    if (time == kNumPyNotATime) return TimeError::kNotATime;
    if (__builtin_mul_overflow(time, piece.tick, &time) ||
        __builtin_add_overflow(time, piece.origin, &time) ||
        (piece.encoding == Encoding::kMonths && !BeginMonth(&time))) {
      return TimeError::kOverflow;
    }
    std::memcpy(out + i * sizeof time, &time, sizeof time);
  }
  return TimeError::kNone;
}

template <typename Stored>
auto Loader(const std::byte* in) {
  return [in](int64_t i) {
    Stored stored;
    std::memcpy(&stored, in + i * sizeof stored, sizeof stored);
    return stored;
  };
}

// Decodes `count` values that lie side by side, from the start of `row` on.
// They are at `in`, which may be `out`.
TimeError DecodeValues(const Piece& piece, int64_t row, int64_t count,
                       const std::byte* in, std::byte* out) {
  switch (piece.encoding) {
    case Encoding::kBits:
      for (int64_t i = 0, bit = piece.position + row * piece.step; i < count;
           ++i, ++bit) {
        out[i] = (piece.file[bit / 8] >> (bit % 8)) & std::byte{1};
      }
      return TimeError::kNone;
    case Encoding::kBytes:
      for (int64_t i = 0; i < count; ++i)
        out[i] = std::byte{in[i] != std::byte{0}};
      return TimeError::kNone;
    case Encoding::kSwapped: {
      const int64_t bytes = count * piece.value_bytes;
      std::memmove(out, in, bytes);
      for (int64_t i = 0; i < bytes; i += piece.tick)
        std::reverse(out + i, out + i + piece.tick);
      return TimeError::kNone;
    }
    case Encoding::kRowNumber:
      return Scale(piece, count, [row](int64_t) { return row; }, out);
    case Encoding::kTicks32:
      return Scale(piece, count, Loader<int32_t>(in), out);
    default:
      return Scale(piece, count, Loader<int64_t>(in), out);
  }
}

// The bytes from the first value of a row to the one with this number.
int64_t ValueOffset(const RowLayout& layout, int64_t value) {
  int64_t offset = 0;
  for (int axis = layout.rank; axis-- > 0; value /= layout.extents[axis])
    offset += value % layout.extents[axis] * layout.strides[axis];
  return offset;
}

// Copies the stored values of rows that have strides.
void GatherStrided(const Piece& piece, RowRange rows, int64_t row_size,
                   int64_t next_row, std::byte* out) {
  constexpr int64_t kMostLanes = 512;
  const int64_t bytes = piece.value_bytes, step = rows.stride * piece.step;
  const std::byte* first = piece.Address(rows.first);
  if (step == bytes && row_size <= kMostLanes) {
    // As in a file that has its channels first.
    const std::byte* lanes[kMostLanes];
    for (int64_t i = 0; i < row_size; ++i)
      lanes[i] = first + ValueOffset(piece.layout, i);
    const int64_t ahead = (next_row - rows.first) * piece.step;
    return Transpose({lanes, 0}, {lanes, ahead}, row_size, rows.count, bytes,
                     out);
  }
  Box box(bytes);
  int64_t row_bytes = bytes;
  for (int axis = piece.layout.rank; axis-- > 0;
       row_bytes *= piece.layout.extents[axis])
    box.AddOuter(
        {piece.layout.extents[axis], piece.layout.strides[axis], row_bytes});
  box.AddOuter({rows.count, step, row_bytes});
  box.ForEachLine(first, out, CopyBytes());
}

}  // namespace

int64_t Piece::stored_size() const {
  if (encoding == Encoding::kRowNumber) return 0;
  return encoding == Encoding::kTicks32 ? sizeof(int32_t) : value_bytes;
}

bool Piece::Fits(int64_t rows, int64_t row_size, int64_t file_bytes) const {
  if (layout.strides != nullptr) {
    if (layout.rank >= kMaxBoxAxes || stored_size() != value_bytes ||
        encoding == Encoding::kBits || row_size == 0)
      return false;
    int64_t extents[kMaxBoxAxes] = {rows}, strides[kMaxBoxAxes] = {step};
    std::copy_n(layout.extents, layout.rank, extents + 1);
    std::copy_n(layout.strides, layout.rank, strides + 1);
    return LiesWithin(position, extents, strides, layout.rank + 1, value_bytes,
                      file_bytes);
  }
  using Wide = __int128_t;
  const Wide places = Wide{file_bytes} * (encoding == Encoding::kBits ? 8 : 1);
  const Wide last = position + Wide{rows - 1} * step;
  return std::min<Wide>(position, last) >= 0 &&
         std::max<Wide>(position, last) + Wide{row_size} * stored_size() <=
             places;
}

const std::byte* Piece::Address(int64_t row, int64_t value) const {
  const int64_t place = position + row * step + value * stored_size();
  return file + (encoding == Encoding::kBits ? place / 8 : place);
}

TimeError Piece::Decode(RowRange rows, int64_t row_size, std::byte* out,
                        int64_t next_row) const {
  if (layout.strides != nullptr) {
    if (rows.count == 1) rows.stride = 0;
    GatherStrided(*this, rows, row_size, next_row, out);
    return encoding == Encoding::kPlain
               ? TimeError::kNone
               : DecodeValues(*this, 0, rows.count * row_size, out, out);
  }
  const int64_t stored = row_size * stored_size();
  const int64_t row_step = rows.count > 1 ? rows.stride * step : stored;
  if (encoding == Encoding::kPlain) {
    CopyBytes()(out, Address(rows.first), stored, rows.count, row_step);
    return TimeError::kNone;
  }
  if (stored > 0 && row_step == stored) {
    return DecodeValues(*this, rows.first, rows.count * row_size,
                        Address(rows.first), out);
  }
  for (int64_t j = 0; j < rows.count; ++j, out += row_size * value_bytes) {
    const int64_t row = rows.first + j * rows.stride;
    const TimeError error =
        DecodeValues(*this, row, row_size, Address(row), out);
    if (error != TimeError::kNone) return error;
  }
  return TimeError::kNone;
}

}  // namespace tf_sliding
