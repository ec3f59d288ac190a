#include "cc/kernels/common/values.h"

#include <cstdlib>
#include <cstring>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "absl/strings/str_join.h"
#include "tensorflow/core/framework/variant_tensor_data.h"

namespace tf_sliding {

int64_t ValueBytes(DataType dtype) {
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

int64_t EncodedBytes(DataType dtype, const std::byte* values, int64_t count) {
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

Status JoinShape(absl::Span<const int64_t> outer, const TensorShape& inner,
                 TensorShape* shape) {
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

Status Allocate(Allocator* allocator, DataType dtype, const TensorShape& shape,
                Tensor* tensor) {
  Tensor allocated(allocator, dtype, shape);
  if (!allocated.IsInitialized()) return OutOfMemory(dtype, shape);
  *tensor = std::move(allocated);
  return OkStatus();
}

Status OutOfMemory(DataType dtype, const TensorShape& shape) {
  return ResourceExhausted("Out of memory for a ", DataTypeString(dtype),
                           " tensor of shape ", shape.DebugString(), ".");
}

void AssignString::operator()(tstring& to, const tstring& from) const {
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

}  // namespace tf_sliding
