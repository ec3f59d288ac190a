#ifndef TF_SLIDING_CC_KERNELS_STREAM_RUN_SCANNER_H_
#define TF_SLIDING_CC_KERNELS_STREAM_RUN_SCANNER_H_

#include <cstdint>
#include <vector>

#include "absl/types/span.h"
#include "cc/kernels/shared/checkpoint.h"
#include "cc/kernels/shared/common.h"
#include "cc/kernels/shared/row_tensor.h"
#include "cc/kernels/stream/run_fields.h"

namespace tf_sliding {

// Finds where the current run ends. `rows` has an entry for each component.
class RunScanner {
 public:
  explicit RunScanner(const RunFields& fields)
      : fields_(fields), keys_(fields.keys.size()) {}

  // Makes row `index` the first of a run.
  void StartRun(absl::Span<const RowTensor> rows, int64_t index);

  // Takes the rows of `[begin, end)` that continue the run, and returns the
  // first that does not, or `end`. Sets `*fault` if that row starts no run and
  // yet its time does not increase.
  int64_t Continue(absl::Span<const RowTensor> rows, int64_t begin, int64_t end,
                   Status* fault);

  // For a run that has rows.
  Status Save(StateWriter& writer) const;
  Status Restore(const DataTypeVector& row_dtypes, const StateReader& reader);

 private:
  struct Row {
    RowTensor rows;
    int64_t index = 0;
  };

  int64_t CountContinuing(absl::Span<const RowTensor> rows, int64_t begin,
                          int64_t count, Status* fault);

  const RunFields& fields_;
  std::vector<Row> keys_;  // Of the run's first row.
  Row time_;               // Of its latest row.
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_STREAM_RUN_SCANNER_H_
