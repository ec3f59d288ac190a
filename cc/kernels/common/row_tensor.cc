#include "cc/kernels/common/row_tensor.h"

#include <utility>

#include "cc/kernels/common/values.h"

namespace tf_sliding {

void RowTensor::SetToRow(Tensor row) {
  row_shape_ = row.shape();
  Adopt(std::move(row), 1);
}

Status RowTensor::SetToChunk(Tensor chunk) {
  if (chunk.dims() == 0) {
    return InvalidArgument("A chunk needs an axis of rows, but got a scalar.");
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

void RowTensor::Adopt(Tensor tensor, int64_t num_rows) {
  tensor_ = std::move(tensor);
  data_ = BytesOf(tensor_);
  num_rows_ = num_rows;
  saved_sizes_.reset();
  // With no rows, the row shape may be one whose bytes overflow.
  row_bytes_ = num_rows == 0 ? 0 : row_size() * ValueBytes(dtype());
}

int64_t RowTensor::Weight(int64_t begin, int64_t count) const {
  if (dtype() != tensorflow::DT_STRING) return count * row_bytes_;
  return EncodedBytes(dtype(), row(begin), count * row_size());
}

int64_t RowTensor::SavedBytes(int64_t begin, int64_t count) const {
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

Status RowTensor::View(int64_t begin, int64_t count, Tensor* view) const {
  TensorShape shape;
  SLIDE_TRY(JoinShape({num_rows_}, row_shape_, &shape));
  Tensor chunk;
  if (!chunk.CopyFrom(tensor_, shape)) {
    return DataLoss("The rows to save have been released.");
  }
  *view = chunk.Slice(begin, begin + count);
  return OkStatus();
}

}  // namespace tf_sliding
