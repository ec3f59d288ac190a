#ifndef TF_SLIDING_CC_KERNELS_PATCH_PATCH_FIELD_H_
#define TF_SLIDING_CC_KERNELS_PATCH_PATCH_FIELD_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "cc/core/copying/boxes.h"
#include "cc/core/copying/copy.h"
#include "cc/kernels/common/common.h"
#include "cc/kernels/element/conversion.h"

namespace tf_sliding {

// One field of all items: where its values lie, and how they become patches.
class PatchField {
 public:
  // A patch is `dtype` of `shape`, which has no axes or at least `least_rank`.
  // `pad` is null, or the scalar for `Border::kValue`.
  Status Set(DataType stored, DataType dtype, const TensorShape& shape,
             int least_rank, const Tensor* pad, Border border);

  // Makes `axis` follow the grid's axis `grid_axis`, from `margin` before the
  // corner on. The other axes are taken whole.
  void Slide(int axis, int grid_axis, int64_t margin) {
    axes_[axis].grid_axis = grid_axis;
    axes_[axis].margin = margin;
  }

  // Adds an item that has `extents` on the grid's axes, and a stride for every
  // axis. Its first value is at `position` among the `size` bytes of `memory`.
  // Returns false if any value would lie outside them.
  bool AddItem(const int64_t* extents, const std::byte* memory, int64_t size,
               int64_t position, const int64_t* strides);

  // Makes `index`, which lies beyond the items, stand for a block of `item`.
  // `layout` has whether the field is lazy there, the address that the item's
  // first value would have, and the strides. Returns the end of `layout`.
  const int64_t* SetBlock(int64_t index, int64_t item, const int64_t* layout);

  DataType dtype() const { return dtype_; }
  const TensorShape& shape() const { return shape_; }
  bool converts() const { return converter_ != nullptr; }
  // A slice is one index on the first axis of a patch.
  int64_t num_slices() const { return axes_[0].size; }
  int64_t slice_bytes() const { return slice_bytes_; }

  // Writes the slices `[begin, end)` of a patch, which is not empty, to `out`.
  // The caller sees to `KeepSubnormals`.
  Status Copy(int64_t item, const int64_t* corner, int64_t begin, int64_t end,
              CopyBytes copy, std::byte* out) const;

 private:
  struct Axis {
    int64_t size;
    int grid_axis = -1;
    int64_t margin = 0;
  };

  // Returns what those slices read along the axis `index`.
  CropAxis Crop(int index, int64_t item, const int64_t* corner, int64_t begin,
                int64_t end) const;
  Status CopyPadded(int64_t item, const int64_t* corner, int64_t begin,
                    int64_t end, CopyBytes copy, std::byte* out) const;
  Status Convert(const Box& box, const std::byte* in, std::byte* out) const;

  DataType dtype_ = tensorflow::DT_INVALID;
  TensorShape shape_;
  std::vector<Axis> axes_;  // Those of `shape_`. A scalar has one, of size 1.
  int64_t stored_bytes_ = 0, value_bytes_ = 0, slice_bytes_ = 0;
  Converter converter_ = nullptr;
  Tensor pad_;
  Border border_ = Border::kValue;
  std::vector<const std::byte*> origins_;   // For each item.
  std::vector<int64_t> extents_, strides_;  // For each item and axis.
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_PATCH_PATCH_FIELD_H_
