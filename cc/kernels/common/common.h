#ifndef TF_SLIDING_CC_KERNELS_COMMON_COMMON_H_
#define TF_SLIDING_CC_KERNELS_COMMON_COMMON_H_

// The TensorFlow names and error helpers that every kernel file uses.

#include <cstdint>
#include <new>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "tensorflow/core/framework/allocator.h"
#include "tensorflow/core/framework/dataset.h"
#include "tensorflow/core/framework/op_kernel.h"
#include "tensorflow/core/framework/tensor.h"
#include "tensorflow/core/framework/tensor_shape.h"
#include "tensorflow/core/framework/types.h"

// Returns the status if it is an error. `TF_RETURN_IF_ERROR` is deprecated.
#define SLIDE_TRY(...)                                                      \
  do {                                                                      \
    if (::absl::Status error_ = (__VA_ARGS__); !error_.ok()) return error_; \
  } while (false)

namespace tf_sliding {

namespace data = ::tensorflow::data;

using ::absl::OkStatus;
using ::absl::Status;
using ::absl::StatusCode;
using ::tensorflow::Allocator;
using ::tensorflow::DataType;
using ::tensorflow::DataTypeString;
using ::tensorflow::DataTypeVector;
using ::tensorflow::OpKernelContext;
using ::tensorflow::PartialTensorShape;
using ::tensorflow::Tensor;
using ::tensorflow::TensorShape;
using ::tensorflow::tstring;
using ::tensorflow::data::IteratorContext;
using ::tensorflow::data::ParseScalarArgument;

// A graph, like an iterator's state, is one protocol buffer, which holds less
// than 2 GiB. This leaves room for all else that is in it.
inline constexpr int64_t kMaxStoredBytes = 2'130'706'432;

template <StatusCode kCode>
inline constexpr auto Error =
    [](const auto&... parts) { return Status(kCode, absl::StrCat(parts...)); };

// Each of these makes an error from the parts of its message.
inline constexpr auto InvalidArgument = Error<StatusCode::kInvalidArgument>;
inline constexpr auto FailedPrecondition =
    Error<StatusCode::kFailedPrecondition>;
inline constexpr auto ResourceExhausted = Error<StatusCode::kResourceExhausted>;
inline constexpr auto DataLoss = Error<StatusCode::kDataLoss>;

// Returns `work()`. An exception that reached TensorFlow would end the process.
template <typename Work>
Status CatchOutOfMemory(Work work) {
  try {
    return work();
  } catch (const std::bad_alloc&) {
    return ResourceExhausted("Out of memory while building sliding windows.");
  }
}

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_COMMON_COMMON_H_
