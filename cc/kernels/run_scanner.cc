#include "cc/kernels/run_scanner.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <iterator>
#include <string>
#include <type_traits>
#include <utility>

#include "absl/strings/str_join.h"
#include "cc/kernels/op_call.h"
#include "cc/kernels/values.h"

namespace tf_sliding {
namespace {

constexpr char kKeyComponents[] = "key_components";
constexpr char kTimeComponent[] = "time_component";
constexpr char kStartComponent[] = "start_component";
constexpr char kMaxGap[] = "max_gap";
constexpr char kLastTimeKey[] = "run.last_time";

std::string RunKeyKey(size_t index) {
  return absl::StrCat("run.key[", index, "]");
}

// With every digit that tells it from its neighbours.
template <typename T>
std::string Exactly(T value) {
  if constexpr (std::is_integral_v<T>) {
    return absl::StrCat(+value);
  } else {
    using Wide = std::conditional_t<std::is_same_v<T, double>, double, float>;
    char text[32];
    return {text,
            std::to_chars(text, std::end(text), static_cast<Wide>(value)).ptr};
  }
}

Status CheckRole(absl::string_view name, int component,
                 const DataTypeVector& row_dtypes, bool (*fits)(DataType)) {
  TF_RETURN_IF_ERROR(CheckComponent(name, component, row_dtypes));
  if (fits(row_dtypes[component])) return OkStatus();
  return InvalidArgument(name, " cannot name component ", component,
                         " of type ", DataTypeString(row_dtypes[component]),
                         ".");
}

Status ParseMaxGap(tensorflow::OpKernelContext* ctx, MaxGap* max_gap) {
  const Tensor* gap;
  TF_RETURN_IF_ERROR(ctx->input(kMaxGap, &gap));
  if (gap->dims() == 0) {
    *max_gap = gap->dtype() == tensorflow::DT_INT64
                   ? MaxGap::FromInteger(gap->unaligned_flat<int64_t>()(0))
                   : MaxGap::FromReal(gap->unaligned_flat<double>()(0));
    if (max_gap->real >= 0) return OkStatus();
  }
  return InvalidArgument(kMaxGap, " must be a scalar of at least 0, got ",
                         gap->SummarizeValue(3), ".");
}

}  // namespace

Status RunFields::Parse(tensorflow::OpKernelContext* ctx,
                        const DataTypeVector& row_dtypes, RunFields* fields) {
  TF_RETURN_IF_ERROR(GetAttr(ctx, kKeyComponents, &fields->keys));
  TF_RETURN_IF_ERROR(GetAttr(ctx, kTimeComponent, &fields->time));
  TF_RETURN_IF_ERROR(GetAttr(ctx, kStartComponent, &fields->start));
  TF_RETURN_IF_ERROR(ParseMaxGap(ctx, &fields->max_gap));
  for (int key : fields->keys) {
    TF_RETURN_IF_ERROR(CheckRole(
        kKeyComponents, key, row_dtypes,
        [](DataType t) { return IsPlain(t) || t == tensorflow::DT_STRING; }));
  }
  if (fields->time != kNone) {
    TF_RETURN_IF_ERROR(
        CheckRole(kTimeComponent, fields->time, row_dtypes, [](DataType t) {
          return t != tensorflow::DT_BOOL && WithRealType(t, [](auto) {});
        }));
  }
  if (fields->start != kNone) {
    TF_RETURN_IF_ERROR(
        CheckRole(kStartComponent, fields->start, row_dtypes,
                  [](DataType t) { return t == tensorflow::DT_BOOL; }));
  }
  return OkStatus();
}

std::vector<int> RunFields::Components() const {
  std::vector<int> components = keys;
  if (time != kNone) components.push_back(time);
  if (start != kNone) components.push_back(start);
  return components;
}

bool RunFields::CanSplit() const {
  return !keys.empty() || start != kNone ||
         (time != kNone && !std::isinf(max_gap.real));
}

void RunFields::Describe(ArgumentList* arguments) const {
  arguments->push_back(
      absl::StrCat(kKeyComponents, "=[", absl::StrJoin(keys, ","), "]"));
  arguments->push_back(absl::StrCat(kTimeComponent, "=", time));
  arguments->push_back(absl::StrCat(kStartComponent, "=", start));
  const bool whole = max_gap.real == static_cast<double>(max_gap.integer);
  arguments->push_back(absl::StrCat(
      kMaxGap, "=", whole ? Exactly(max_gap.integer) : Exactly(max_gap.real)));
}

Status RunScanner::CheckShapes(absl::Span<const RowTensor> rows) const {
  for (const auto& [name, component] :
       {std::pair("time", fields_.time), std::pair("start", fields_.start)}) {
    if (component != RunFields::kNone && rows[component].row_size() != 1) {
      return InvalidArgument("`", name,
                             "` must be one value in each row, got shape ",
                             rows[component].row_shape().DebugString(), ".");
    }
  }
  return OkStatus();
}

void RunScanner::StartRun(absl::Span<const RowTensor> rows, int64_t index) {
  for (size_t i = 0; i < keys_.size(); ++i) {
    keys_[i] = {rows[fields_.keys[i]], index};
  }
  if (fields_.time != RunFields::kNone) time_ = {rows[fields_.time], index};
}

int64_t RunScanner::Continue(absl::Span<const RowTensor> rows, int64_t begin,
                             int64_t end, Status* fault) {
  // The fields are scanned one after another. Looking ahead a little at first
  // keeps one field from being scanned far past another's boundary, run by run.
  for (int64_t ahead = 64; begin < end; ahead *= 2) {
    const int64_t count = std::min(ahead, end - begin);
    const int64_t continuing = CountContinuing(rows, begin, count, fault);
    begin += continuing;
    if (continuing < count) break;
  }
  return begin;
}

int64_t RunScanner::CountContinuing(absl::Span<const RowTensor> rows,
                                    int64_t begin, int64_t count,
                                    Status* fault) {
  for (size_t i = 0; i < keys_.size(); ++i) {
    const Row& key = keys_[i];
    const RowTensor& found = rows[fields_.keys[i]];
    if (found.row_shape() != key.rows.row_shape()) return 0;
    const auto compare_as = [&](auto zero) {
      using T = decltype(zero);
      count =
          CountSameKey(key.rows.values<T>(key.index), found.values<T>(begin),
                       count, found.row_bytes() / sizeof(T));
    };
    if (found.dtype() == tensorflow::DT_STRING) {
      compare_as(tstring{});
    } else if (!WithNumberType(found.dtype(), compare_as)) {
      compare_as(std::byte{});
    }
  }
  if (fields_.start != RunFields::kNone) {
    count = CountNotStarting(rows[fields_.start].values<bool>(begin), count);
  }
  if (fields_.time == RunFields::kNone || count == 0) return count;

  const RowTensor& found = rows[fields_.time];
  WithRealType(found.dtype(), [&](auto zero) {
    using T = decltype(zero);
    const T* times = found.values<T>(begin);
    const T previous = *time_.rows.values<T>(time_.index);
    const int64_t in_step =
        CountInStep(previous, times, count, fields_.max_gap);
    const T latest = in_step > 0 ? times[in_step - 1] : previous;
    if (in_step < count && !(times[in_step] > latest)) {
      *fault = InvalidArgument(
          "`time` must increase within a run, but ", Exactly(latest),
          " is followed by ", Exactly(times[in_step]),
          ". Sort the rows, or mark where a series begins with `key` or "
          "`start`.");
    }
    count = in_step;
  });
  if (count > 0) time_ = {found, begin + count - 1};
  return count;
}

Status RunScanner::Save(StateWriter& writer) const {
  for (size_t i = 0; i < keys_.size(); ++i) {
    TF_RETURN_IF_ERROR(
        writer.WriteRows(RunKeyKey(i), keys_[i].rows, keys_[i].index, 1));
  }
  if (fields_.time == RunFields::kNone) return OkStatus();
  return writer.WriteRows(kLastTimeKey, time_.rows, time_.index, 1);
}

Status RunScanner::Restore(const DataTypeVector& row_dtypes,
                           const StateReader& reader) {
  for (size_t i = 0; i < keys_.size(); ++i) {
    keys_[i].index = 0;
    TF_RETURN_IF_ERROR(reader.ReadRows(
        RunKeyKey(i), row_dtypes[fields_.keys[i]], &keys_[i].rows));
  }
  if (fields_.time == RunFields::kNone) return OkStatus();
  time_.index = 0;
  TF_RETURN_IF_ERROR(
      reader.ReadRows(kLastTimeKey, row_dtypes[fields_.time], &time_.rows));
  return time_.rows.row_size() == 1
             ? OkStatus()
             : reader.Damaged(kLastTimeKey, "is not one value");
}

}  // namespace tf_sliding
