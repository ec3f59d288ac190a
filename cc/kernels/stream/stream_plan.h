#ifndef TF_SLIDING_CC_KERNELS_STREAM_STREAM_PLAN_H_
#define TF_SLIDING_CC_KERNELS_STREAM_STREAM_PLAN_H_

#include <optional>
#include <vector>

#include "cc/core/geometry/anchors.h"
#include "cc/kernels/common/op_call.h"
#include "cc/kernels/element/selection.h"
#include "cc/kernels/stream/run_fields.h"

namespace tf_sliding {

enum class InputElements { kRows, kChunks, kRuns };

// The arguments of `SlideDataset` or `SlideShuffleDataset`, checked, and what
// follows from them.
struct StreamPlan {
  static constexpr int64_t kUnknownRows = -1;

  static constexpr char kShuffleOp[] = "SlideShuffleDataset";

  static Status Parse(OpKernelContext* ctx, const OpCall& call,
                      const DataTypeVector& row_dtypes, StreamPlan* plan);

  // The number of elements for an input of `input_elements`. Either may be
  // TensorFlow's value for infinite or unknown.
  int64_t Cardinality(int64_t input_elements) const;

  // Builds element `index` from just the rows that it reads. `index` is in
  // range, and `input` is one run of rows, of known length.
  Status GetElement(OpKernelContext* ctx, const data::DatasetBase& input,
                    int64_t index, std::vector<Tensor>* element) const;

  // Whether these rows have the shapes that lists, `time` and `start` need.
  bool AcceptsAll(absl::Span<const RowTensor> rows) const;

  // Under `drop_remainder=false`, whether `window` lacks rows, and then the
  // selection of those that it has.
  bool IsShort(const Window& window) const {
    return !drop_remainder &&
           window.anchor + rule.full.highest >= window.run_end;
  }
  Status ShortSelection(const Window& window, Selection* selection) const;

  DataTypeVector row_dtypes;
  InputElements input_elements = InputElements::kRows;
  int64_t chunk_rows = kUnknownRows;
  RunFields run_fields;
  Selection selection;
  Batching batching;
  bool drop_remainder = true;
  bool workers_differ = false;
  // If set, the selection's last column holds the times, and no read uses it.
  std::optional<MaxGap> lookback;
  int64_t open_keys = 1;
  int64_t shuffle_rows = 0;  // 0 for no shuffle.
  int64_t seed = 0;
  std::vector<int> static_components;  // In order, each once.

  AnchorRule rule;
  std::vector<RowDemand> demands;    // For each column.
  std::vector<int> used_components;  // Those that have rows, likewise.
  // Whether a batch's rows take no more memory than the batch. Then they are
  // collected first and copied in one go.
  bool collects_batch = false;
  int64_t format = 1;  // Of its checkpoints.
  Tensor arguments;    // From `EncodeArguments`.
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_STREAM_STREAM_PLAN_H_
