#ifndef TF_SLIDING_CC_KERNELS_ELEMENT_CONVERSION_H_
#define TF_SLIDING_CC_KERNELS_ELEMENT_CONVERSION_H_

#include <cstddef>
#include <optional>

#include "cc/kernels/common/common.h"
#include "tensorflow/core/platform/denormal.h"

namespace tf_sliding {

// Converts `count` values, which need no alignment, or names one that does not
// fit. It writes to every `lanes`th place from `out` on. Done for each of
// `lanes` fields, that stacks them on a new last axis.
using Converter = Status (*)(const std::byte* values, int64_t count,
                             int64_t lanes, std::byte* out);

// Null unless a number or a boolean becomes a float, a boolean or an integer
// becomes an integer, or booleans stay so. Floats are rounded as by NumPy.
Converter FindConverter(DataType from, DataType to);

// Null unless both are text, or `to` is a number type that `from` promotes to.
// If `exact`, an integer that would be rounded does not fit.
Converter FindPromotion(DataType from, DataType to, bool exact);

// TensorFlow's threads take subnormal floats for 0. Converters keep them while
// one of these is in scope. It costs more than converting a small window does.
class KeepSubnormals {
 public:
  explicit KeepSubnormals(bool needed) {
    if (needed) scope_.emplace();
  }

 private:
  std::optional<tensorflow::port::ScopedDontFlushDenormal> scope_;
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_ELEMENT_CONVERSION_H_
