#ifndef TF_SLIDING_CC_CORE_COPYING_PIECE_H_
#define TF_SLIDING_CC_CORE_COPYING_PIECE_H_

#include <cstddef>
#include <cstdint>

#include "cc/core/geometry/window.h"

namespace tf_sliding {

// How values are stored in a file. Graphs hold these numbers. From `kTicks64`
// to `kRowNumber`, a stored number `n` stands for `n * tick + origin`.
enum class Encoding : int64_t {
  kPlain = 0,    // As in a tensor.
  kBits = 1,     // Booleans, eight to a byte, from its lowest bit on.
  kTicks64 = 2,  // Times, which that sum gives in nanoseconds.
  kTicks32 = 3,
  kMonths = 4,     // Times as int64, which it gives in months since 1970.
  kRowNumber = 5,  // Nothing is stored, and `n` is the number of the row.
  kBytes = 6,      // Booleans, one to a byte. Any byte but 0 is true.
  kSwapped = 7,    // Numbers of `tick` bytes each, in the other byte order.
};

// What can be wrong with a stored time.
enum class TimeError { kNone, kNotATime, kOverflow };

// The axes of a row whose values do not lie side by side. Strides are in bytes.
struct RowLayout {
  const int64_t* extents = nullptr;
  const int64_t* strides = nullptr;  // Null for a contiguous row.
  int rank = 0;
};

// Some rows of one field, evenly spaced in a file. Rows count from 0 in the
// piece. Places are in bytes or, for `kBits`, in bits, and need no alignment.
struct Piece {
  // The places that one stored value takes.
  int64_t stored_size() const;

  // Whether `rows` rows of `row_size` values lie within `file_bytes`. If so, no
  // arithmetic on their places overflows.
  bool Fits(int64_t rows, int64_t row_size, int64_t file_bytes) const;

  // The address of a value, or of the byte that holds it.
  const std::byte* Address(int64_t row, int64_t value = 0) const;

  // Writes `rows`, which have `row_size` values each, side by side. `next_row`
  // is a guess at where the next call begins.
  TimeError Decode(RowRange rows, int64_t row_size, std::byte* out,
                   int64_t next_row = 0) const;

  const std::byte* file;
  int64_t position;  // Of row 0.
  int64_t step;      // From one row to the next.
  Encoding encoding;
  int64_t tick;
  int64_t origin;
  int64_t value_bytes;  // In a tensor.
  RowLayout layout = {};
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_CORE_COPYING_PIECE_H_
