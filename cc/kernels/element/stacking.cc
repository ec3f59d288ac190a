#include "cc/kernels/element/stacking.h"

#include <limits>
#include <type_traits>

#include "cc/core/copying/copy.h"
#include "cc/kernels/common/values.h"
#include "cc/kernels/element/conversion.h"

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
  [[maybe_unused]] const KeepSubnormals<From, To> keep;
  Interleave(reinterpret_cast<const From*>(values), count, lanes,
             reinterpret_cast<To*>(out));
}

template <typename T>
Status CheckFitsDouble(const std::byte* bytes, int64_t count, DataType to) {
  constexpr auto kBeyond = static_cast<double>(std::numeric_limits<T>::max());
  const T* values = reinterpret_cast<const T*>(bytes);
  for (int64_t i = 0; i < count; ++i) {
    const auto rounded = static_cast<double>(values[i]);
    if (rounded < kBeyond && static_cast<T>(rounded) == values[i]) continue;
    return InvalidArgument("A list of fields is stacked as ",
                           DataTypeString(to), ", which would round the value ",
                           values[i],
                           ". Select that field with an `at` of its own.");
  }
  return OkStatus();
}

}  // namespace

Status CheckPromotion(DataType from, DataType to, const std::byte* values,
                      int64_t count) {
  // Every narrower type promotes to one that holds all its values.
  if (from == tensorflow::DT_INT64 && to != from)
    return CheckFitsDouble<int64_t>(values, count, to);
  if (from == tensorflow::DT_UINT64 && to != from)
    return CheckFitsDouble<uint64_t>(values, count, to);
  return OkStatus();
}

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
