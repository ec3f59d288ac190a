#include "cc/kernels/patch/patch_field.h"

#include <algorithm>

#include "cc/kernels/common/values.h"

namespace tf_sliding {

Status PatchField::Set(DataType stored, DataType dtype,
                       const TensorShape& shape,
                       absl::Span<const int64_t> sized_axes,
                       const Tensor* pad) {
  // A tensor's booleans must be 0 or 1, and a file's may be any byte.
  if (stored != dtype || dtype == tensorflow::DT_BOOL)
    converter_ = FindConverter(stored, dtype);
  if (!WithNumberType(stored, [](auto) {}) ||
      (stored != dtype && !converter_)) {
    return InvalidArgument("Values of type ", DataTypeString(stored),
                           " cannot become patches of type ",
                           DataTypeString(dtype), ".");
  }
  if (shape.dims() <= sized_axes.back() || shape.dims() > kMaxBoxAxes) {
    return InvalidArgument("A patch needs from ", sized_axes.back() + 1, " to ",
                           kMaxBoxAxes, " axes, but has shape ",
                           shape.DebugString(), ".");
  }
  if (pad != nullptr && (pad->dims() != 0 || pad->dtype() != dtype)) {
    return InvalidArgument("The pad of patches of type ", DataTypeString(dtype),
                           " must be one such value, got ",
                           DataTypeString(pad->dtype()), " of shape ",
                           pad->shape().DebugString(), ".");
  }
  dtype_ = dtype;
  shape_ = shape;
  for (int64_t size : shape.dim_sizes()) sizes_.push_back(size);
  sized_axes_.assign(sized_axes.begin(), sized_axes.end());
  stored_bytes_ = ValueBytes(stored);
  value_bytes_ = ValueBytes(dtype);
  if (shape.num_elements() > 0)
    slice_bytes_ = shape.num_elements() / sizes_[0] * value_bytes_;
  if (pad != nullptr) pad_ = *pad;
  return OkStatus();
}

bool PatchField::AddItem(const int64_t* extents, const std::byte* memory,
                         int64_t size, int64_t position,
                         const int64_t* strides) {
  const int rank = sizes_.size();
  extents_.insert(extents_.end(), sizes_.begin(), sizes_.end());
  int64_t* own = &extents_[extents_.size() - rank];
  for (int64_t axis : sized_axes_) own[axis] = *extents++;
  strides_.insert(strides_.end(), strides, strides + rank);
  const bool is_empty = std::count(own, own + rank, 0) > 0;
  if (!is_empty &&
      !LiesWithin(position, own, strides, rank, stored_bytes_, size))
    return false;
  origins_.push_back(is_empty ? nullptr : memory + position);
  return true;
}

Status PatchField::Copy(int64_t item, const int64_t* corner, int64_t begin,
                        int64_t end, CopyBytes copy, std::byte* out) const {
  const int rank = sizes_.size();
  const int64_t* extents = &extents_[item * rank];
  const int64_t* strides = &strides_[item * rank];
  const std::byte* in = origins_[item];
  for (int64_t axis : sized_axes_) in += *corner++ * strides[axis];

  // It is laid out for values as they are stored.
  Box box(stored_bytes_);
  int64_t out_stride = stored_bytes_;
  bool is_padded = extents[0] < end;
  for (int axis = rank - 1; axis > 0; out_stride *= sizes_[axis--]) {
    is_padded |= extents[axis] < sizes_[axis];
    box.AddOuter(
        {std::min(extents[axis], sizes_[axis]), strides[axis], out_stride});
  }
  if (is_padded) {
    CopyBytes()(out, BytesOf(pad_), value_bytes_,
                (end - begin) * slice_bytes_ / value_bytes_, 0);
  }
  if (begin >= extents[0]) return OkStatus();
  box.AddOuter({std::min(end, extents[0]) - begin, strides[0], out_stride});
  in += begin * strides[0];
  if (converts()) return Convert(box, in, out);
  box.ForEachLine(in, out, copy);
  return OkStatus();
}

Status PatchField::Convert(const Box& box, const std::byte* in,
                           std::byte* out) const {
  Status status;
  // Short spans are gathered, as a call for each would cost more than it does.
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

}  // namespace tf_sliding
