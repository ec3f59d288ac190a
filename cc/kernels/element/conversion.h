#ifndef TF_SLIDING_CC_KERNELS_ELEMENT_CONVERSION_H_
#define TF_SLIDING_CC_KERNELS_ELEMENT_CONVERSION_H_

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <variant>

#include "cc/kernels/common/common.h"
#include "tensorflow/core/platform/denormal.h"

namespace tf_sliding {

// TensorFlow's threads take subnormal floats for 0. A conversion between floats
// keeps them while one of these is in scope.
template <typename From, typename To>
using KeepSubnormals =
    std::conditional_t<std::is_integral_v<From> || std::is_same_v<From, To>,
                       std::monostate,
                       tensorflow::port::ScopedDontFlushDenormal>;

// Converts `count` values, which need no alignment, or names one that does not
// fit.
using Converter = Status (*)(const std::byte* values, int64_t count,
                             std::byte* out);

// Null unless a number or a boolean becomes a float, a boolean or an integer
// becomes an integer, or booleans stay so. Floats are rounded as by NumPy.
Converter FindConverter(DataType from, DataType to);

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_ELEMENT_CONVERSION_H_
