#ifndef TF_SLIDING_CC_KERNELS_STREAM_RUN_SCANNER_H_
#define TF_SLIDING_CC_KERNELS_STREAM_RUN_SCANNER_H_

#include <algorithm>
#include <array>
#include <cstring>
#include <string>
#include <vector>

#include "cc/core/geometry/boundaries.h"
#include "cc/kernels/common/checkpoint.h"
#include "cc/kernels/common/row_tensor.h"
#include "cc/kernels/common/values.h"
#include "cc/kernels/stream/run_fields.h"

namespace tf_sliding {

// Finds where the current run ends. `rows` has an entry for each component.
class RunScanner {
 public:
  // Unless `compares_keys`, it is offered only rows of the run's key.
  RunScanner(const RunFields& fields, bool compares_keys)
      : fields_(fields), keys_(compares_keys ? fields.keys.size() : 0) {}

  // Makes row `index` the first of a run.
  void StartRun(absl::Span<const RowTensor> rows, int64_t index) {
    for (size_t i = 0; i < keys_.size(); ++i) {
      keys_[i] = {rows[fields_.keys[i]], index};
    }
    if (fields_.time != RunFields::kNone) SetTime(rows[fields_.time], index);
    steps_ = {};
  }

  // Takes the rows of `[begin, end)` that continue the run, and returns the
  // first that does not, or `end`. Sets `*fault` if that row starts no run and
  // yet its time does not increase, or does so by a step that is refused.
  int64_t Continue(absl::Span<const RowTensor> rows, int64_t begin, int64_t end,
                   Status* fault) {
    // The fields are scanned one after another. Looking ahead a little at first
    // keeps one field from being scanned far past another's boundary, run by
    // run.
    for (int64_t ahead = 64; begin < end; ahead *= 2) {
      const int64_t count = std::min(ahead, end - begin);
      const int64_t continuing = CountContinuing(rows, begin, count, fault);
      begin += continuing;
      if (continuing < count) break;
    }
    return begin;
  }

  // For a run that has rows.
  Status Save(const DataTypeVector& row_dtypes, StateWriter& writer) const {
    for (size_t i = 0; i < keys_.size(); ++i) {
      SLIDE_TRY(
          writer.WriteRows(RunKeyKey(i), keys_[i].rows, keys_[i].index, 1));
    }
    if (fields_.time == RunFields::kNone) return OkStatus();
    RowTensor time;
    time.SetToRow(Tensor(row_dtypes[fields_.time], {}));
    std::memcpy(time.row(0), time_.data(), time.row_bytes());
    return writer.WriteRows(kLastTimeKey, time, 0, 1);
  }

  Status Restore(const DataTypeVector& row_dtypes, const StateReader& reader) {
    for (size_t i = 0; i < keys_.size(); ++i) {
      keys_[i].index = 0;
      SLIDE_TRY(reader.ReadRows(RunKeyKey(i), row_dtypes[fields_.keys[i]],
                                &keys_[i].rows));
    }
    if (fields_.time == RunFields::kNone) return OkStatus();
    RowTensor time;
    SLIDE_TRY(reader.ReadRows(kLastTimeKey, row_dtypes[fields_.time], &time));
    if (time.row_size() != 1)
      return reader.Damaged(kLastTimeKey, "is not one value");
    SetTime(time, 0);
    return OkStatus();
  }

 private:
  static constexpr char kLastTimeKey[] = "run.last_time";

  static std::string RunKeyKey(size_t index) {
    return absl::StrCat("run.key[", index, "]");
  }

  template <typename T>
  static Status UnequalSteps(const EqualSteps& steps, T before, T after) {
    auto step = Step(before, after);
    const auto first = steps.first<decltype(step)>();
    const auto least = std::min(first, step);
    // Half a step more lets jitter pass, and no missing row.
    return InvalidArgument(
        "The steps of `time` are not equal. The run began with a step of ",
        first, ", but the step from ", Exactly(before), " to ", Exactly(after),
        " is ", step, ". Pass max_gap=", least + least / 2,
        " to end a run at every longer step, or max_gap=math.inf to let "
        "windows cross any step.");
  }

  struct Row {
    RowTensor rows;
    int64_t index = 0;
  };

  int64_t CountContinuing(absl::Span<const RowTensor> rows, int64_t begin,
                          int64_t count, Status* fault) {
    for (size_t i = 0; i < keys_.size(); ++i) {
      const Row& key = keys_[i];
      const RowTensor& found = rows[fields_.keys[i]];
      if (found.row_shape() != key.rows.row_shape()) return 0;
      WithKeyType(found.dtype(), [&](auto zero) {
        using T = decltype(zero);
        count =
            CountSameKey(key.rows.values<T>(key.index), found.values<T>(begin),
                         count, found.row_bytes() / sizeof(T));
      });
    }
    if (fields_.start != RunFields::kNone) {
      count = CountNotStarting(rows[fields_.start].values<bool>(begin), count);
    }
    if (fields_.time == RunFields::kNone || count == 0) return count;

    const RowTensor& found = rows[fields_.time];
    WithRealType(found.dtype(), [&](auto zero) {
      using T = decltype(zero);
      const T* times = found.values<T>(begin);
      T previous;
      std::memcpy(static_cast<void*>(&previous), time_.data(), sizeof previous);
      const int64_t in_step = CountInStep(previous, times, count,
                                          fields_.max_gap, fields_.allow_ties);
      const T latest = in_step > 0 ? times[in_step - 1] : previous;
      const int64_t equal = fields_.check_steps
                                ? steps_.Count(previous, times, in_step)
                                : in_step;
      if (equal < in_step) {
        *fault = UnequalSteps(steps_, equal > 0 ? times[equal - 1] : previous,
                              times[equal]);
      } else if (in_step < count && !(times[in_step] > latest)) {
        *fault = InvalidArgument(
            "`time` must increase within a run, but ", Exactly(latest),
            " is followed by ", Exactly(times[in_step]),
            ". Sort the rows, or mark where a series begins with `key` or "
            "`start`.",
            times[in_step] == latest
                ? " To keep equal times, pass allow_ties=True."
                : "");
      }
      count = equal;
    });
    if (count > 0) SetTime(found, begin + count - 1);
    return count;
  }

  void SetTime(const RowTensor& times, int64_t index) {
    std::memcpy(time_.data(), times.row(index), times.row_bytes());
  }

  const RunFields& fields_;
  std::vector<Row> keys_;  // Of the run's first row.
  // The bytes of its latest row's time. A reference would keep a chunk alive.
  std::array<std::byte, 8> time_{};
  EqualSteps steps_;  // Only for a check, so no checkpoint holds it.
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_STREAM_RUN_SCANNER_H_
