#ifndef TF_SLIDING_CC_KERNELS_PATCH_PATCH_FIELD_H_
#define TF_SLIDING_CC_KERNELS_PATCH_PATCH_FIELD_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/types/span.h"
#include "cc/core/copying/boxes.h"
#include "cc/core/copying/copy.h"
#include "cc/kernels/common/common.h"
#include "cc/kernels/element/conversion.h"

namespace tf_sliding {

// One field of all items: where its values lie, and how they become patches.
class PatchField {
 public:
  // A patch is `dtype` of `shape`, and slides along `sized_axes`, which
  // increase. `pad` is null, or a scalar.
  Status Set(DataType stored, DataType dtype, const TensorShape& shape,
             absl::Span<const int64_t> sized_axes, const Tensor* pad);

  // Adds an item that has `extents` on the sized axes, and a stride for every
  // axis. Its first value is at `position` among the `size` bytes of `memory`.
  // Returns false if any value would lie outside them.
  bool AddItem(const int64_t* extents, const std::byte* memory, int64_t size,
               int64_t position, const int64_t* strides);

  DataType dtype() const { return dtype_; }
  const TensorShape& shape() const { return shape_; }
  bool converts() const { return converter_ != nullptr; }
  // A slice is one index on the first axis of a patch.
  int64_t num_slices() const { return sizes_[0]; }
  int64_t slice_bytes() const { return slice_bytes_; }

  // Writes the slices `[begin, end)` of a patch, which is not empty, to `out`.
  // The caller sees to `KeepSubnormals`.
  Status Copy(int64_t item, const int64_t* corner, int64_t begin, int64_t end,
              CopyBytes copy, std::byte* out) const;

 private:
  Status Convert(const Box& box, const std::byte* in, std::byte* out) const;

  DataType dtype_ = tensorflow::DT_INVALID;
  TensorShape shape_;
  std::vector<int64_t> sizes_;  // Those of `shape_`.
  std::vector<int64_t> sized_axes_;
  int64_t stored_bytes_ = 0, value_bytes_ = 0, slice_bytes_ = 0;
  Converter converter_ = nullptr;
  Tensor pad_;
  std::vector<const std::byte*> origins_;   // For each item.
  std::vector<int64_t> extents_, strides_;  // For each item and axis.
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_PATCH_PATCH_FIELD_H_
