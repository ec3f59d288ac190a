#ifndef TF_SLIDING_CC_KERNELS_COMMON_VALUES_H_
#define TF_SLIDING_CC_KERNELS_COMMON_VALUES_H_

// Allocating, copying and printing values of any dtype.

#include <charconv>
#include <cstddef>
#include <iterator>
#include <string>
#include <type_traits>

#include "cc/core/copying/copy.h"
#include "cc/kernels/common/common.h"
#include "tensorflow/core/framework/resource_handle.h"
#include "tensorflow/core/framework/variant.h"

namespace tf_sliding {

// Whether values of `dtype` are nothing but their bytes.
inline bool IsPlain(DataType dtype) {
  return dtype != tensorflow::DT_STRING && dtype != tensorflow::DT_VARIANT &&
         dtype != tensorflow::DT_RESOURCE;
}

// The bytes that one value takes in a tensor, or 0 if no tensor has `dtype`.
int64_t ValueBytes(DataType dtype);

// About the bytes that `count` values take once encoded, with all that they
// own.
int64_t EncodedBytes(DataType dtype, const std::byte* values, int64_t count);

inline std::byte* BytesOf(const Tensor& tensor) {
  return static_cast<std::byte*>(tensor.data());
}

// Sets `shape` to `outer + inner`, or fails if no tensor can be that large.
// `TensorShape`'s own methods abort the process instead.
Status JoinShape(absl::Span<const int64_t> outer, const TensorShape& inner,
                 TensorShape* shape);

Status Allocate(Allocator* allocator, DataType dtype, const TensorShape& shape,
                Tensor* tensor);
Status OutOfMemory(DataType dtype, const TensorShape& shape);

// Assigns a string, and throws `std::bad_alloc` if memory has run out.
// `tstring` itself would write through the null pointer that it got.
struct AssignString {
  void operator()(tstring& to, const tstring& from) const;
};

// Returns `work(copy)`, where `copy` is the copier (see copy.h) for `dtype`.
template <typename Work>
auto WithCopier(DataType dtype, Work work) {
  const auto assign = [](auto& to, const auto& from) { to = from; };
  using Assign = decltype(assign);
  switch (dtype) {
    case tensorflow::DT_STRING:
      return work(CopyObjects<tstring, AssignString>{});
    case tensorflow::DT_VARIANT:
      return work(CopyObjects<tensorflow::Variant, Assign>{assign});
    case tensorflow::DT_RESOURCE:
      return work(CopyObjects<tensorflow::ResourceHandle, Assign>{assign});
    default:
      return work(CopyBytes{});
  }
}

// Copies the values of `dtype` that take `bytes` bytes at `in`.
inline void CopyValues(DataType dtype, const std::byte* in, int64_t bytes,
                       std::byte* out) {
  if (bytes == 0) return;
  WithCopier(dtype, [&](auto copy) { copy(out, in, bytes, 1, bytes); });
}

// Calls `work(T{})` with the C++ type of a boolean, integer or floating
// `dtype`. Returns false for any other.
template <typename Work>
bool WithRealType(DataType dtype, Work work) {
  const auto attempt = [&](auto... zeros) {
    return ((dtype == tensorflow::DataTypeToEnum<decltype(zeros)>::value &&
             (work(zeros), true)) ||
            ...);
  };
  return attempt(int64_t{}, float{}, double{}, int32_t{}, bool{}, uint8_t{},
                 int8_t{}, int16_t{}, uint16_t{}, uint32_t{}, uint64_t{},
                 Eigen::half{}, tensorflow::bfloat16{});
}

// As `WithRealType`, for complex numbers too.
template <typename Work>
bool WithNumberType(DataType dtype, Work work) {
  switch (dtype) {
    case tensorflow::DT_COMPLEX64:
      return work(tensorflow::complex64{}), true;
    case tensorflow::DT_COMPLEX128:
      return work(tensorflow::complex128{}), true;
    default:
      return WithRealType(dtype, work);
  }
}

// Calls `work(T{})` with the type that keys of `dtype` are compared as.
template <typename Work>
void WithKeyType(DataType dtype, Work work) {
  if (dtype == tensorflow::DT_STRING) return work(tstring{});
  if (!WithNumberType(dtype, work)) work(char{});
}

// A number with every digit that tells it from its neighbours.
template <typename T>
std::string Exactly(T value) {
  if constexpr (std::is_integral_v<T>) {
    return absl::StrCat(+value);
  } else {
    using Wide = std::conditional_t<std::is_same_v<T, double>, double, float>;
    char text[32];
    return {text,
            std::to_chars(text, std::end(text), static_cast<Wide>(value)).ptr};
  }
}

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_COMMON_VALUES_H_
