#include "cc/kernels/element/conversion.h"

#include <cmath>
#include <cstring>
#include <limits>
#include <type_traits>

#include "cc/kernels/common/values.h"

namespace tf_sliding {
namespace {

template <typename T>
constexpr bool kIsInteger = std::is_integral_v<T> && !std::is_same_v<T, bool>;

// A float that then rounds to 16 bits as `value` itself would. If it is not
// exact, its last bit is set, so that it never looks like a tie.
float RoundToOdd(double value) {
  float near = static_cast<float>(value);
  if (near == value || !std::isfinite(near)) return near;
  uint32_t bits;
  std::memcpy(&bits, &near, sizeof bits);
  bits = (bits - (std::abs(near) > std::abs(value))) | 1;
  std::memcpy(&near, &bits, sizeof bits);
  return near;
}

template <typename To, typename From>
To Cast(From value) {
  if constexpr (std::is_same_v<From, double> &&
                std::is_same_v<To, Eigen::half>) {
    return To(RoundToOdd(value));
  } else if constexpr (std::is_arithmetic_v<From> && std::is_arithmetic_v<To>) {
    return static_cast<To>(value);
  } else {
    return static_cast<To>(static_cast<float>(value));
  }
}

template <typename To, typename From>
bool Fits(From value) {
  if constexpr (kIsInteger<From> && kIsInteger<To>) {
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
  return InvalidArgument("The value ", value,
                         " does not fit dtype=", DataTypeString(dtype),
                         ". Select the field with a wider type.");
}

template <typename From, typename To>
Status Convert(const std::byte* __restrict values, int64_t count,
               std::byte* __restrict out) {
  [[maybe_unused]] const KeepSubnormals<From, To> keep;
  // With no early exit, the loop is vectorised.
  unsigned char misfits = 0;
  for (int64_t i = 0; i < count; ++i) {
    const From value = Load<From>(values, i);
    misfits |= !Fits<To>(value);
    reinterpret_cast<To*>(out)[i] = Cast<To>(value);
  }
  if constexpr (kIsInteger<From>) {
    for (int64_t i = 0; misfits && i < count; ++i) {
      if (const From value = Load<From>(values, i); !Fits<To>(value))
        return DoesNotFit(Exactly(value),
                          tensorflow::DataTypeToEnum<To>::value);
    }
  }
  return OkStatus();
}

}  // namespace

Converter FindConverter(DataType from, DataType to) {
  Converter converter = nullptr;
  WithRealType(from, [&](auto from_zero) {
    WithRealType(to, [&](auto to_zero) {
      using From = decltype(from_zero);
      using To = decltype(to_zero);
      if constexpr (!std::is_integral_v<To> || std::is_same_v<From, To> ||
                    (kIsInteger<To> && std::is_integral_v<From>)) {
        converter = Convert<From, To>;
      }
    });
  });
  return converter;
}

}  // namespace tf_sliding
