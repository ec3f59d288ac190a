#ifndef TF_SLIDING_CC_KERNELS_COMMON_ROW_TENSOR_H_
#define TF_SLIDING_CC_KERNELS_COMMON_ROW_TENSOR_H_

#include <cstddef>
#include <memory>
#include <vector>

#include "cc/kernels/common/common.h"

namespace tf_sliding {

// A reference to a tensor, seen as consecutive rows: either one row, or a chunk
// of them along axis 0.
class RowTensor {
 public:
  void SetToRow(Tensor row);
  // Fails if `chunk` is a scalar.
  Status SetToChunk(Tensor chunk);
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
  int64_t Weight(int64_t begin, int64_t count) const;

  // The bytes that those rows take in a checkpoint, all that variants hold
  // included. No row up to their last may be written again.
  int64_t SavedBytes(int64_t begin, int64_t count) const;

  // Those rows as a chunk that shares memory. For checkpoints only: a view may
  // be unaligned, which other ops cannot read.
  Status View(int64_t begin, int64_t count, Tensor* view) const;

 private:
  void Adopt(Tensor tensor, int64_t num_rows);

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
