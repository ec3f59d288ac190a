#ifndef TF_SLIDING_CC_KERNELS_COMMON_VALUES_H_
#define TF_SLIDING_CC_KERNELS_COMMON_VALUES_H_

// Allocating, copying and printing values of any dtype.

#include <charconv>
#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <iterator>
#include <string>
#include <type_traits>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "absl/strings/str_join.h"
#include "cc/core/copying/copy.h"
#include "cc/kernels/common/common.h"
#include "tensorflow/core/framework/resource_handle.h"
#include "tensorflow/core/framework/variant.h"
#include "tensorflow/core/framework/variant_tensor_data.h"

namespace tf_sliding {

// Whether values of `dtype` are nothing but their bytes.
inline bool IsPlain(DataType dtype) {
  return dtype != tensorflow::DT_STRING && dtype != tensorflow::DT_VARIANT &&
         dtype != tensorflow::DT_RESOURCE;
}

inline std::byte* BytesOf(const Tensor& tensor) {
  return static_cast<std::byte*>(tensor.data());
}

// The bytes that one value takes in a tensor, or 0 if no tensor has `dtype`.
inline int64_t ValueBytes(DataType dtype) {
  switch (dtype) {
    case tensorflow::DT_STRING:
      return sizeof(tstring);
    case tensorflow::DT_VARIANT:
      return sizeof(tensorflow::Variant);
    case tensorflow::DT_RESOURCE:
      return sizeof(tensorflow::ResourceHandle);
    default:
      return tensorflow::DataTypeSize(dtype);
  }
}

// About the bytes that `count` values take once encoded, with all that they
// own.
inline int64_t EncodedBytes(DataType dtype, const std::byte* values,
                            int64_t count) {
  int64_t bytes = count * ValueBytes(dtype);
  for (int64_t i = 0; i < count && dtype == tensorflow::DT_STRING; ++i) {
    bytes += reinterpret_cast<const tstring*>(values)[i].size();
  }
  for (int64_t i = 0; i < count && dtype == tensorflow::DT_VARIANT; ++i) {
    // This refers to the variant's tensors, and copies none.
    tensorflow::VariantTensorData parts;
    reinterpret_cast<const tensorflow::Variant*>(values)[i].Encode(&parts);
    bytes += parts.metadata_string().size();
    for (const Tensor& part : parts.tensors()) {
      bytes += EncodedBytes(part.dtype(), BytesOf(part), part.NumElements());
    }
  }
  return bytes;
}

// Sets `shape` to `outer + inner`, or fails if no tensor can be that large.
// `TensorShape`'s own methods abort the process instead.
inline Status JoinShape(absl::Span<const int64_t> outer,
                        const TensorShape& inner, TensorShape* shape) {
  // Beyond any memory, and small enough to multiply by a value's bytes.
  constexpr int64_t kMaxValues = int64_t{1} << 52;
  absl::InlinedVector<int64_t, 6> sizes(outer.begin(), outer.end());
  for (int i = 0; i < inner.dims(); ++i) sizes.push_back(inner.dim_size(i));
  if (!TensorShape::BuildTensorShape(sizes, shape).ok() ||
      shape->num_elements() > kMaxValues) {
    return ResourceExhausted("No tensor can have the shape [",
                             absl::StrJoin(sizes, ","), "].");
  }
  return OkStatus();
}

inline Status OutOfMemory(DataType dtype, const TensorShape& shape) {
  return ResourceExhausted("Out of memory for a ", DataTypeString(dtype),
                           " tensor of shape ", shape.DebugString(), ".");
}

inline Status Allocate(Allocator* allocator, DataType dtype,
                       const TensorShape& shape, Tensor* tensor) {
  Tensor allocated(allocator, dtype, shape);
  if (!allocated.IsInitialized()) return OutOfMemory(dtype, shape);
  *tensor = std::move(allocated);
  return OkStatus();
}

// Assigns a string, and throws `std::bad_alloc` if memory has run out.
// `tstring` itself would write through the null pointer that it got.
struct AssignString {
  void operator()(tstring& to, const tstring& from) const {
    const size_t size = from.size();
    if (size <= TF_TString_SmallCapacity) return static_cast<void>(to = from);
    char* text = static_cast<char*>(std::malloc(size + 1));
    if (text == nullptr) throw std::bad_alloc();
    std::memcpy(text, from.data(), size);
    text[size] = '\0';
    // A `tstring` is the C API's `TF_TString`, which frees a large one's text.
    auto& string = reinterpret_cast<TF_TString&>(to);
    TF_TString_Dealloc(&string);
    string.u.large = {TF_TString_ToInternalSizeT(size, TF_TSTR_LARGE), size,
                      text};
  }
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
