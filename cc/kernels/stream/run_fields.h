#ifndef TF_SLIDING_CC_KERNELS_STREAM_RUN_FIELDS_H_
#define TF_SLIDING_CC_KERNELS_STREAM_RUN_FIELDS_H_

#include <string>
#include <vector>

#include "cc/core/geometry/boundaries.h"
#include "cc/kernels/common/checkpoint.h"
#include "cc/kernels/common/row_tensor.h"

namespace tf_sliding {

// The components that say where runs start.
struct RunFields {
  static constexpr int kNone = -1;

  Status Parse(OpKernelContext* ctx, const DataTypeVector& row_dtypes);

  bool empty() const { return keys.empty() && time == kNone && start == kNone; }
  std::vector<int> Components() const;
  // Whether a run can end before the input does. A time alone is only checked.
  bool CanSplit() const;
  // Refuses rows whose time or start is not one value.
  Status CheckShapes(absl::Span<const RowTensor> rows) const;
  void Describe(ArgumentList* arguments) const;

  // Sets `key` to bytes that are equal for rows of one key, and only for them.
  void EncodeKey(absl::Span<const RowTensor> components, int64_t row,
                 std::string* key) const;
  bool Starts(absl::Span<const RowTensor> components, int64_t row) const {
    return start != kNone && *components[start].values<bool>(row);
  }

  std::vector<int> keys;
  int time = kNone;
  int start = kNone;
  MaxGap max_gap{};
  bool allow_ties = false;
  // These only raise errors, so a checkpoint does not compare them.
  bool check_steps = false;
  bool check_keys = false;
};

inline uint64_t HashOfKey(const std::string& encoded) {
  return std::hash<std::string>()(encoded);
}

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_STREAM_RUN_FIELDS_H_
