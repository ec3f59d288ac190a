#include "cc/core/piece.h"

#include <algorithm>
#include <cstring>

#include "cc/core/copy.h"

namespace tf_sliding {
namespace {

template <typename Stored>
bool ScaleTicks(const std::byte* in, int64_t count, int64_t tick,
                std::byte* out) {
  constexpr int64_t kNotATime = INT64_MIN;
  for (int64_t i = 0; i < count; ++i) {
    Stored stored;
    std::memcpy(&stored, in + i * sizeof stored, sizeof stored);
    int64_t time = stored;
    if (time != kNotATime && __builtin_mul_overflow(time, tick, &time))
      return false;
    std::memcpy(out + i * sizeof time, &time, sizeof time);
  }
  return true;
}

}  // namespace

int64_t Piece::stored_size() const {
  return encoding == Encoding::kTicks32 ? sizeof(int32_t) : value_bytes;
}

bool Piece::Fits(int64_t rows, int64_t row_size, int64_t file_bytes) const {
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

bool Piece::Decode(RowRange rows, int64_t first_value, int64_t width,
                   std::byte* out) const {
  if (encoding == Encoding::kPlain) {
    const int64_t bytes = width * value_bytes;
    CopyBytes()(out, Address(rows.first, first_value), bytes, rows.count,
                rows.count > 1 ? rows.stride * step : bytes);
    return true;
  }
  for (int64_t j = 0; j < rows.count; ++j, out += width * value_bytes) {
    const int64_t row = rows.first + j * rows.stride;
    if (encoding == Encoding::kBits) {
      for (int64_t i = 0, bit = position + row * step + first_value; i < width;
           ++i, ++bit) {
        out[i] = (file[bit / 8] >> (bit % 8)) & std::byte{1};
      }
      continue;
    }
    const auto scale = encoding == Encoding::kTicks32 ? ScaleTicks<int32_t>
                                                      : ScaleTicks<int64_t>;
    if (!scale(Address(row, first_value), width, tick, out)) return false;
  }
  return true;
}

}  // namespace tf_sliding
