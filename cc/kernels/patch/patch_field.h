#ifndef TF_SLIDING_CC_KERNELS_PATCH_PATCH_FIELD_H_
#define TF_SLIDING_CC_KERNELS_PATCH_PATCH_FIELD_H_

#include <algorithm>
#include <vector>

#include "cc/core/copying/boxes.h"
#include "cc/core/copying/copy.h"
#include "cc/kernels/common/values.h"
#include "cc/kernels/element/conversion.h"

namespace tf_sliding {

// One field of all items: where its values lie, and how they become patches.
class PatchField {
 public:
  // A patch is `dtype` of `shape`, which has no axes or at least `least_rank`.
  // `pad` is null, or the scalar for `Border::kValue`.
  Status Set(DataType stored, DataType dtype, const TensorShape& shape,
             int least_rank, const Tensor* pad, Border border) {
    // A tensor's booleans must be 0 or 1, and a file's may be any byte.
    if (stored != dtype || dtype == tensorflow::DT_BOOL)
      converter_ = FindConverter(stored, dtype);
    if (!WithNumberType(stored, [](auto) {}) ||
        (stored != dtype && !converter_)) {
      return InvalidArgument("Values of type ", DataTypeString(stored),
                             " cannot become patches of type ",
                             DataTypeString(dtype), ".");
    }
    if ((shape.dims() > 0 && shape.dims() < least_rank) ||
        shape.dims() > kMaxBoxAxes) {
      return InvalidArgument("A patch needs from ", least_rank, " to ",
                             kMaxBoxAxes, " axes, but has shape ",
                             shape.DebugString(), ".");
    }
    if (pad != nullptr && (pad->dims() != 0 || pad->dtype() != dtype)) {
      return InvalidArgument(
          "The pad of patches of type ", DataTypeString(dtype),
          " must be one such value, got ", DataTypeString(pad->dtype()),
          " of shape ", pad->shape().DebugString(), ".");
    }
    dtype_ = dtype;
    shape_ = shape;
    for (int64_t size : shape.dim_sizes()) axes_.push_back({size});
    if (axes_.empty()) axes_.push_back({1});
    border_ = border;
    stored_bytes_ = ValueBytes(stored);
    value_bytes_ = ValueBytes(dtype);
    if (shape.num_elements() > 0)
      slice_bytes_ = shape.num_elements() / num_slices() * value_bytes_;
    if (pad != nullptr) pad_ = *pad;
    return OkStatus();
  }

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
               int64_t position, const int64_t* strides) {
    const int rank = axes_.size();
    for (int i = 0; i < rank; ++i) {
      const Axis& axis = axes_[i];
      extents_.push_back(axis.grid_axis < 0 ? axis.size
                                            : extents[axis.grid_axis]);
      strides_.push_back(shape_.dims() > 0 ? strides[i] : 0);
    }
    const int64_t* own = &extents_[extents_.size() - rank];
    const bool is_empty = std::count(own, own + rank, 0) > 0;
    if (!is_empty &&
        !LiesWithin(position, own, strides, shape_.dims(), stored_bytes_, size))
      return false;
    origins_.push_back(is_empty ? nullptr : memory + position);
    return true;
  }

  // Makes `index`, which lies beyond the items, stand for a block of `item`.
  // `layout` has whether the field is lazy there, the address that the item's
  // first value would have, and the strides. Returns the end of `layout`.
  const int64_t* SetBlock(int64_t index, int64_t item, const int64_t* layout) {
    const int rank = axes_.size();
    const bool is_lazy = layout[0];
    origins_.resize(index + 1);
    extents_.resize((index + 1) * rank);
    strides_.resize((index + 1) * rank);
    origins_[index] = is_lazy ? reinterpret_cast<const std::byte*>(layout[1])
                              : origins_[item];
    std::copy_n(&extents_[item * rank], rank, &extents_[index * rank]);
    std::copy_n(is_lazy ? layout + 2 : &strides_[item * rank], rank,
                &strides_[index * rank]);
    return layout + 2 + shape_.dims();
  }

  DataType dtype() const { return dtype_; }
  const TensorShape& shape() const { return shape_; }
  bool converts() const { return converter_ != nullptr; }
  // A slice is one index on the first axis of a patch.
  int64_t num_slices() const { return axes_[0].size; }
  int64_t slice_bytes() const { return slice_bytes_; }

  // Writes the slices `[begin, end)` of a patch, which is not empty, to `out`.
  // The caller sees to `KeepSubnormals`.
  Status Copy(int64_t item, const int64_t* corner, int64_t begin, int64_t end,
              CopyBytes copy, std::byte* out) const {
    // Most patches are one box. `ForEachBox` would take longer than a small
    // one's copy.
    Box box(stored_bytes_);
    const std::byte* in = origins_[item];
    int64_t out_stride = stored_bytes_;
    for (int i = axes_.size(); i-- > 0;) {
      const CropAxis axis = Crop(i, item, corner, begin, end);
      if (axis.first < 0 || axis.first + axis.count > axis.extent)
        return CopyPadded(item, corner, begin, end, copy, out);
      box.AddOuter({axis.count, axis.in_stride, out_stride});
      in += axis.first * axis.in_stride;
      out_stride *= axis.count;
    }
    if (converts()) return Convert(box, in, out);
    box.ForEachLine(in, out, copy);
    return OkStatus();
  }

 private:
  struct Axis {
    int64_t size;
    int grid_axis = -1;
    int64_t margin = 0;
  };

  // Returns what those slices read along the axis `index`.
  CropAxis Crop(int index, int64_t item, const int64_t* corner, int64_t begin,
                int64_t end) const {
    const Axis& axis = axes_[index];
    const int64_t first =
        axis.grid_axis < 0 ? 0 : corner[axis.grid_axis] - axis.margin;
    const int64_t at = item * axes_.size() + index;
    if (index > 0) return {first, axis.size, extents_[at], strides_[at], 0};
    return {first + begin, end - begin, extents_[at], strides_[at], 0};
  }

  Status CopyPadded(int64_t item, const int64_t* corner, int64_t begin,
                    int64_t end, CopyBytes copy, std::byte* out) const {
    if (border_ == Border::kValue) {
      CopyBytes()(out, BytesOf(pad_), value_bytes_,
                  (end - begin) * slice_bytes_ / value_bytes_, 0);
    }
    const int rank = axes_.size();
    CropAxis crop[kMaxBoxAxes];
    for (int i = 0; i < rank; ++i) crop[i] = Crop(i, item, corner, begin, end);
    Status status;
    // The boxes are laid out for values as they are stored.
    ForEachBox(crop, rank, stored_bytes_, border_,
               [&](const Box& box, int64_t from, int64_t to) {
                 const std::byte* in = origins_[item] + from;
                 if (!converts()) return box.ForEachLine(in, out + to, copy);
                 status.Update(
                     Convert(box, in, out + to / stored_bytes_ * value_bytes_));
               });
    return status;
  }

  Status Convert(const Box& box, const std::byte* in, std::byte* out) const {
    Status status;
    // Short spans are gathered, as a call for each would cost more than it
    // does.
    alignas(64) std::byte gathered[8 << 10];
    box.ForEachLine(
        in, int64_t{0},
        [&](int64_t position, const std::byte* first, int64_t span_bytes,
            int64_t count, int64_t step) {
          const int64_t at_once =
              std::max<int64_t>(sizeof gathered / span_bytes, 1);
          const int64_t span_size = span_bytes / stored_bytes_;
          std::byte* to = out + position / stored_bytes_ * value_bytes_;
          for (int64_t done = 0; done < count && status.ok(); done += at_once) {
            const int64_t spans = std::min(at_once, count - done);
            const std::byte* values = first + done * step;
            if (spans > 1) {
              CopyBytes()(gathered, values, span_bytes, spans, step);
              values = gathered;
            }
            status = converter_(values, spans * span_size, /*lanes=*/1,
                                to + done * span_size * value_bytes_);
          }
        });
    return status;
  }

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
