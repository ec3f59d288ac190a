#include "cc/kernels/element/conversion.h"

#include <cmath>
#include <cstring>
#include <limits>
#include <type_traits>

#include "absl/base/casts.h"
#include "cc/kernels/common/values.h"

namespace tf_sliding {
namespace {

template <typename T>
constexpr bool kIsInteger = std::is_integral_v<T> && !std::is_same_v<T, bool>;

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
constexpr bool kCanConvert =
    kKind<From> <= kKind<To> && !Eigen::NumTraits<To>::IsComplex;

// A float that then rounds to 16 bits as `value` itself would. If it is not
// exact, its last bit is set, so that it never looks like a tie.
float RoundToOdd(double value) {
  const float near = static_cast<float>(value);
  if (near == value || !std::isfinite(near)) return near;
  const auto bits = absl::bit_cast<uint32_t>(near);
  const bool rounded_up = std::abs(near) > std::abs(value);
  return absl::bit_cast<float>((bits - rounded_up) | 1);
}

template <typename To, typename From>
To Cast(From value) {
  if constexpr (std::is_same_v<From, double> &&
                std::is_same_v<To, Eigen::half>) {
    return To(RoundToOdd(value));
  } else if constexpr (kPromotes<From, To> || (std::is_arithmetic_v<From> &&
                                               std::is_arithmetic_v<To>)) {
    return static_cast<To>(value);
  } else {
    return static_cast<To>(static_cast<float>(value));
  }
}

template <typename To, bool kExact, typename From>
bool Fits(From value) {
  if constexpr (kExact) {
    constexpr auto kBeyond =
        static_cast<double>(std::numeric_limits<From>::max());
    const auto rounded = static_cast<double>(value);
    return rounded < kBeyond && static_cast<From>(rounded) == value;
  } else if constexpr (kIsInteger<From> && kIsInteger<To>) {
    const To narrow = static_cast<To>(value);
    return static_cast<From>(narrow) == value && (narrow > 0) == (value > 0);
  } else {
    return true;
  }
}

template <typename T>
T Load(const std::byte* values, int64_t i) {
  // A file's booleans may be any byte.
  if constexpr (std::is_same_v<T, bool>) return values[i] != std::byte{0};
  T value;
  std::memcpy(static_cast<void*>(&value), values + i * sizeof value,
              sizeof value);
  return value;
}

Status DoesNotFit(const std::string& value, DataType dtype) {
  if (!tensorflow::DataTypeIsInteger(dtype)) {
    return InvalidArgument("A list of fields is stacked as ",
                           DataTypeString(dtype),
                           ", which would round the value ", value,
                           ". Select that field with an `at` of its own.");
  }
  return InvalidArgument("The value ", value,
                         " does not fit dtype=", DataTypeString(dtype),
                         ". Select the field with a wider type.");
}

template <typename From, typename To, bool kExact = false>
Status Convert(const std::byte* __restrict values, int64_t count, int64_t lanes,
               std::byte* __restrict out) {
  // With no early exit the loop is vectorised, in a version for one lane.
  unsigned char misfits = 0;
  for (int64_t i = 0; i < count; ++i) {
    const From value = Load<From>(values, i);
    misfits |= !Fits<To, kExact>(value);
    reinterpret_cast<To*>(out)[i * lanes] = Cast<To>(value);
  }
  if constexpr (kIsInteger<From>) {
    for (int64_t i = 0; misfits && i < count; ++i) {
      if (const From value = Load<From>(values, i); !Fits<To, kExact>(value))
        return DoesNotFit(Exactly(value),
                          tensorflow::DataTypeToEnum<To>::value);
    }
  }
  return OkStatus();
}

Status CopyText(const std::byte* values, int64_t count, int64_t lanes,
                std::byte* out) {
  for (int64_t i = 0; i < count; ++i) {
    AssignString()(reinterpret_cast<tstring*>(out)[i * lanes],
                   reinterpret_cast<const tstring*>(values)[i]);
  }
  return OkStatus();
}

template <bool kPromoting>
Converter Find(DataType from, DataType to, bool exact) {
  Converter converter = nullptr;
  WithNumberType(from, [&](auto from_zero) {
    WithNumberType(to, [&](auto to_zero) {
      using From = decltype(from_zero);
      using To = decltype(to_zero);
      // Every narrower type promotes to one that holds all its values.
      constexpr bool kMayRound = kPromoting && kIsInteger<From> &&
                                 sizeof(From) == 8 && !kIsInteger<To>;
      if constexpr (kPromoting ? kPromotes<From, To> : kCanConvert<From, To>)
        converter = exact ? Convert<From, To, kMayRound> : Convert<From, To>;
    });
  });
  return converter;
}

}  // namespace

Converter FindConverter(DataType from, DataType to) {
  return Find<false>(from, to, /*exact=*/false);
}

Converter FindPromotion(DataType from, DataType to, bool exact) {
  if (from == tensorflow::DT_STRING && to == from) return CopyText;
  return Find<true>(from, to, exact);
}

}  // namespace tf_sliding
