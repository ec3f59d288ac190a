#ifndef TF_SLIDING_CC_KERNELS_STREAM_RUN_FIELDS_H_
#define TF_SLIDING_CC_KERNELS_STREAM_RUN_FIELDS_H_

#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "cc/core/geometry/boundaries.h"
#include "cc/kernels/common/checkpoint.h"
#include "cc/kernels/common/op_call.h"
#include "cc/kernels/common/row_tensor.h"
#include "cc/kernels/common/values.h"

namespace tf_sliding {

// The components that say where runs start.
struct RunFields {
  static constexpr int kNone = -1;

  Status Parse(OpKernelContext* ctx, const DataTypeVector& row_dtypes) {
    SLIDE_TRY(GetAttr(ctx, kKeyComponents, &keys));
    SLIDE_TRY(GetAttr(ctx, kTimeComponent, &time));
    SLIDE_TRY(GetAttr(ctx, kStartComponent, &start));
    SLIDE_TRY(GetAttr(ctx, kAllowTies, &allow_ties));
    SLIDE_TRY(GetAttr(ctx, "check_steps", &check_steps));
    SLIDE_TRY(GetAttr(ctx, "check_keys", &check_keys));
    SLIDE_TRY(ParseMaxGap(ctx, &max_gap));
    for (int key : keys) {
      SLIDE_TRY(CheckRole(kKeyComponents, key, row_dtypes, [](DataType t) {
        return IsPlain(t) || t == tensorflow::DT_STRING;
      }));
    }
    if (time != kNone) {
      SLIDE_TRY(CheckRole(kTimeComponent, time, row_dtypes, [](DataType t) {
        return t != tensorflow::DT_BOOL && WithRealType(t, [](auto) {});
      }));
    }
    if (start != kNone) {
      SLIDE_TRY(CheckRole(kStartComponent, start, row_dtypes,
                          [](DataType t) { return t == tensorflow::DT_BOOL; }));
    }
    return OkStatus();
  }

  bool empty() const { return keys.empty() && time == kNone && start == kNone; }
  std::vector<int> Components() const {
    std::vector<int> components = keys;
    if (time != kNone) components.push_back(time);
    if (start != kNone) components.push_back(start);
    return components;
  }

  // Whether a run can end before the input does. A time alone is only checked.
  bool CanSplit() const {
    return !keys.empty() || start != kNone ||
           (time != kNone && !std::isinf(max_gap.real));
  }

  // Refuses rows whose time or start is not one value.
  Status CheckShapes(absl::Span<const RowTensor> rows) const {
    for (const auto& [name, component] :
         {std::pair("time", time), std::pair("start", start)}) {
      if (component != kNone && rows[component].row_size() != 1) {
        return InvalidArgument("`", name,
                               "` must be one value in each row, got shape ",
                               rows[component].row_shape().DebugString(), ".");
      }
    }
    return OkStatus();
  }

  void Describe(ArgumentList* arguments) const {
    arguments->push_back(
        absl::StrCat(kKeyComponents, "=[", absl::StrJoin(keys, ","), "]"));
    arguments->push_back(absl::StrCat(kTimeComponent, "=", time));
    arguments->push_back(absl::StrCat(kStartComponent, "=", start));
    const bool whole = max_gap.real == static_cast<double>(max_gap.integer);
    arguments->push_back(
        absl::StrCat(kMaxGap, "=",
                     whole ? Exactly(max_gap.integer) : Exactly(max_gap.real)));
    // Left out by default, as stored lists are compared by position.
    if (allow_ties) arguments->push_back(absl::StrCat(kAllowTies, "=1"));
  }

  // Sets `key` to bytes that are equal for rows of one key, and only for them.
  // Part of the checkpoint format.
  void EncodeKey(absl::Span<const RowTensor> components, int64_t row,
                 std::string* key) const {
    key->clear();
    for (int component : keys) {
      const RowTensor& rows = components[component];
      const TensorShape& shape = rows.row_shape();
      key->push_back(shape.dims());
      for (int axis = 0; axis < shape.dims(); ++axis)
        AppendBytes(shape.dim_size(axis), key);
      WithKeyType(rows.dtype(), [&](auto zero) {
        using T = decltype(zero);
        const int64_t count = rows.row_bytes() / sizeof(T);
        for (int64_t i = 0; i < count; ++i)
          AppendValue(rows.values<T>(row)[i], key);
      });
    }
  }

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

 private:
  static constexpr char kKeyComponents[] = "key_components";
  static constexpr char kTimeComponent[] = "time_component";
  static constexpr char kStartComponent[] = "start_component";
  static constexpr char kMaxGap[] = "max_gap";
  static constexpr char kAllowTies[] = "allow_ties";

  static Status CheckRole(absl::string_view name, int component,
                          const DataTypeVector& row_dtypes,
                          bool (*fits)(DataType)) {
    SLIDE_TRY(CheckComponent(name, component, row_dtypes));
    if (fits(row_dtypes[component])) return OkStatus();
    return InvalidArgument(name, " cannot name component ", component,
                           " of type ", DataTypeString(row_dtypes[component]),
                           ".");
  }

  static Status ParseMaxGap(OpKernelContext* ctx, MaxGap* max_gap) {
    const Tensor* gap;
    SLIDE_TRY(ctx->input(kMaxGap, &gap));
    if (gap->dims() == 0) {
      *max_gap = gap->dtype() == tensorflow::DT_INT64
                     ? MaxGap::FromInteger(gap->unaligned_flat<int64_t>()(0))
                     : MaxGap::FromReal(gap->unaligned_flat<double>()(0));
      if (max_gap->real >= 0) return OkStatus();
    }
    return InvalidArgument(kMaxGap, " must be a scalar of at least 0, got ",
                           gap->SummarizeValue(3), ".");
  }

  template <typename T>
  static void AppendBytes(const T& value, std::string* key) {
    key->append(reinterpret_cast<const char*>(&value), sizeof value);
  }

  // Equal bytes for values that `SameKey` takes for equal.
  template <typename T>
  static void AppendValue(const T& value, std::string* key) {
    if constexpr (std::is_same_v<T, tstring>) {
      AppendBytes(uint64_t{value.size()}, key);
      key->append(value.data(), value.size());
    } else if constexpr (std::is_integral_v<T>) {
      AppendBytes(value, key);
    } else if (value != value) {
      key->append(sizeof value, '\xff');  // One of the NaNs.
    } else {
      AppendBytes<T>(value + T{0}, key);  // Turns -0 into 0.
    }
  }
};

inline uint64_t HashOfKey(const std::string& encoded) {
  return std::hash<std::string>()(encoded);
}

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_STREAM_RUN_FIELDS_H_
