#ifndef TF_SLIDING_CC_KERNELS_COMMON_ROW_TENSOR_H_
#define TF_SLIDING_CC_KERNELS_COMMON_ROW_TENSOR_H_

#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

#include "cc/kernels/common/common.h"
#include "cc/kernels/common/values.h"

namespace tf_sliding {

// A reference to a tensor, seen as consecutive rows: either one row, or a chunk
// of them along axis 0.
class RowTensor {
 public:
  void SetToRow(Tensor row) {
    row_shape_ = row.shape();
    Adopt(std::move(row), 1);
  }

  // Fails if `chunk` is a scalar.
  Status SetToChunk(Tensor chunk) {
    if (chunk.dims() == 0) {
      return InvalidArgument(
          "A chunk needs an axis of rows, but got a scalar.");
    }
    TensorShape row_shape;
    for (int axis = 1; axis < chunk.dims(); ++axis) {
      SLIDE_TRY(row_shape.AddDimWithStatus(chunk.dim_size(axis)));
    }
    row_shape_ = std::move(row_shape);
    const int64_t num_rows = chunk.dim_size(0);
    Adopt(std::move(chunk), num_rows);
    return OkStatus();
  }

  void Release() { tensor_ = Tensor(); }

  DataType dtype() const { return tensor_.dtype(); }
  int64_t num_rows() const { return num_rows_; }
  const TensorShape& row_shape() const { return row_shape_; }
  int64_t row_size() const { return row_shape_.num_elements(); }
  int64_t row_bytes() const { return row_bytes_; }

  std::byte* row(int64_t index) const { return data_ + index * row_bytes_; }
  bool IsSame(const RowTensor& other) const {
    return data_ == other.data_ && num_rows_ == other.num_rows_ &&
           row_shape_ == other.row_shape_;
  }

  template <typename T>
  const T* values(int64_t index) const {
    return reinterpret_cast<const T*>(row(index));
  }

  // The bytes that `count` rows from `begin` on keep alive, text included.
  int64_t Weight(int64_t begin, int64_t count) const {
    if (dtype() != tensorflow::DT_STRING) return count * row_bytes_;
    return EncodedBytes(dtype(), row(begin), count * row_size());
  }

  // The bytes that those rows take in a checkpoint, all that variants hold
  // included. No row up to their last may be written again.
  int64_t SavedBytes(int64_t begin, int64_t count) const {
    if (IsPlain(dtype()) || row_bytes_ == 0) return count * row_bytes_;
    if (!saved_sizes_ || static_cast<size_t>(begin - saved_sizes_->first) >=
                             saved_sizes_->below.size()) {
      saved_sizes_ = std::make_shared<SavedSizes>(SavedSizes{begin});
    }
    auto& [first, below] = *saved_sizes_;
    for (int64_t i = first + below.size() - 1; i < begin + count; ++i) {
      below.push_back(below.back() + EncodedBytes(dtype(), row(i), row_size()));
    }
    return below[begin + count - first] - below[begin - first];
  }

  // Those rows as a chunk that shares memory. For checkpoints only: a view may
  // be unaligned, which other ops cannot read.
  Status View(int64_t begin, int64_t count, Tensor* view) const {
    TensorShape shape;
    SLIDE_TRY(JoinShape({num_rows_}, row_shape_, &shape));
    Tensor chunk;
    if (!chunk.CopyFrom(tensor_, shape)) {
      return DataLoss("The rows to save have been released.");
    }
    *view = chunk.Slice(begin, begin + count);
    return OkStatus();
  }

 private:
  void Adopt(Tensor tensor, int64_t num_rows) {
    tensor_ = std::move(tensor);
    data_ = BytesOf(tensor_);
    num_rows_ = num_rows;
    saved_sizes_.reset();
    // With no rows, the row shape may be one whose bytes overflow.
    row_bytes_ = num_rows == 0 ? 0 : row_size() * ValueBytes(dtype());
  }

  Tensor tensor_;
  TensorShape row_shape_;
  std::byte* data_ = nullptr;
  int64_t num_rows_ = 0;
  int64_t row_bytes_ = 0;
  // What each stretch of rows from `first` on takes in a checkpoint. It is
  // kept, and shared with copies, as a symbolic checkpoint asks after every
  // element.
  struct SavedSizes {
    int64_t first;
    std::vector<int64_t> below{0};
  };
  mutable std::shared_ptr<SavedSizes> saved_sizes_;
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_COMMON_ROW_TENSOR_H_
