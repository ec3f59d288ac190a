#ifndef TF_SLIDING_CC_KERNELS_TABLE_ANCHORS_H_
#define TF_SLIDING_CC_KERNELS_TABLE_ANCHORS_H_

#include <cstdint>
#include <memory>

#include "absl/types/span.h"
#include "cc/core/geometry/offsets.h"
#include "cc/kernels/table/runs.h"

namespace tf_sliding {

// Which rows of a table are anchors. They are numbered in increasing order,
// which is table order, and each one's window fits its run. Immutable.
class TableAnchors {
 public:
  // The op's `anchors`: listed one by one or, with an `anchor_step`, the first
  // of each run. Refuses one whose `required` offsets leave its run.
  static Status Parse(tensorflow::OpKernelContext* ctx, const TableRuns& runs,
                      Reach required, int64_t overshoot,
                      std::unique_ptr<const TableAnchors>* anchors);

  virtual ~TableAnchors() = default;

  virtual int64_t size() const = 0;

  // Replaces each number in `[0, size())` by the row of that anchor.
  virtual void Locate(absl::Span<int64_t> numbers) const = 0;

  // Stands for the anchors in a checkpoint, and visits them all. Part of the
  // format.
  uint64_t FullDigest() const;

  // Stands for the anchors in the checkpoints of files, which may have too many
  // to visit. Part of the format.
  virtual uint64_t BriefDigest() const = 0;
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_TABLE_ANCHORS_H_
