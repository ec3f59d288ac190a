#include "cc/kernels/shared/values.h"

#include <cstdlib>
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

void AssignString::Probe(size_t next_bytes) {
  // Room for what malloc adds to short strings, and for a new heap of its own.
  constexpr size_t kMargin = 16 * kBytesBetweenProbes;
  // Volatile, or the compiler drops an allocation that nothing reads.
  void* volatile room = std::malloc(next_bytes + kMargin);
  if (room == nullptr) throw std::bad_alloc();
  std::free(room);
  headroom_ = kBytesBetweenProbes;
}

}  // namespace tf_sliding
