#ifndef TF_SLIDING_CC_KERNELS_STREAM_RUN_SCANNER_H_
#define TF_SLIDING_CC_KERNELS_STREAM_RUN_SCANNER_H_

#include <array>
#include <vector>

#include "cc/kernels/common/checkpoint.h"
#include "cc/kernels/common/row_tensor.h"
#include "cc/kernels/stream/run_fields.h"

namespace tf_sliding {

// Finds where the current run ends. `rows` has an entry for each component.
class RunScanner {
 public:
  // Unless `compares_keys`, it is offered only rows of the run's key.
  RunScanner(const RunFields& fields, bool compares_keys)
      : fields_(fields), keys_(compares_keys ? fields.keys.size() : 0) {}

  // Makes row `index` the first of a run.
  void StartRun(absl::Span<const RowTensor> rows, int64_t index);

  // Takes the rows of `[begin, end)` that continue the run, and returns the
  // first that does not, or `end`. Sets `*fault` if that row starts no run and
  // yet its time does not increase, or does so by a step that is refused.
  int64_t Continue(absl::Span<const RowTensor> rows, int64_t begin, int64_t end,
                   Status* fault);

  // For a run that has rows.
  Status Save(const DataTypeVector& row_dtypes, StateWriter& writer) const;
  Status Restore(const DataTypeVector& row_dtypes, const StateReader& reader);

 private:
  struct Row {
    RowTensor rows;
    int64_t index = 0;
  };

  int64_t CountContinuing(absl::Span<const RowTensor> rows, int64_t begin,
                          int64_t count, Status* fault);

  void SetTime(const RowTensor& times, int64_t index);

  const RunFields& fields_;
  std::vector<Row> keys_;  // Of the run's first row.
  // The bytes of its latest row's time. A reference would keep a chunk alive.
  std::array<std::byte, 8> time_{};
  EqualSteps steps_;  // Only for a check, so no checkpoint holds it.
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_STREAM_RUN_SCANNER_H_
