#include "cc/kernels/element/stacking.h"

#include <type_traits>

#include "cc/core/copy.h"
#include "cc/kernels/common/values.h"

namespace tf_sliding {
namespace {

// Booleans promote to integers, those to floats and those to complex numbers.
template <typename T>
constexpr int kKind = std::is_same_v<T, bool>           ? 0
                      : std::is_integral_v<T>           ? 1
                      : !Eigen::NumTraits<T>::IsComplex ? 2
                                                        : 3;

template <typename From, typename To>
constexpr bool kPromotes =
    std::is_same_v<From, To> ||
    (kKind<From> < kKind<To> && sizeof(From) <= sizeof(To)) ||
    (kKind<From> == kKind<To> && sizeof(From) < sizeof(To));

template <typename From, typename To>
void WriteLane(const std::byte* values, int64_t count, int64_t lanes,
               std::byte* out) {
  Interleave(reinterpret_cast<const From*>(values), count, lanes,
             reinterpret_cast<To*>(out));
}

}  // namespace

LaneWriter FindLaneWriter(DataType from, DataType to) {
  if (from == tensorflow::DT_STRING && to == from) {
    return WriteLane<tstring, tstring>;
  }
  LaneWriter writer = nullptr;
  WithNumberType(from, [&](auto from_zero) {
    WithNumberType(to, [&](auto to_zero) {
      using From = decltype(from_zero);
      using To = decltype(to_zero);
      if constexpr (kPromotes<From, To>) writer = WriteLane<From, To>;
    });
  });
  return writer;
}

}  // namespace tf_sliding
