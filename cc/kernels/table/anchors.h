#ifndef TF_SLIDING_CC_KERNELS_TABLE_ANCHORS_H_
#define TF_SLIDING_CC_KERNELS_TABLE_ANCHORS_H_

#include <optional>
#include <vector>

#include "cc/core/geometry/offsets.h"
#include "cc/core/geometry/range_index.h"
#include "cc/kernels/table/runs.h"

namespace tf_sliding {

// Which rows of a table are anchors. They are numbered in increasing order,
// which is table order, and each one's window fits its run. Immutable.
class TableAnchors {
 public:
  // The op's `anchors`: listed one by one or, with an `anchor_step`, the first
  // of each run. Refuses one whose `required` offsets leave its run.
  Status Parse(OpKernelContext* ctx, const TableRuns& runs, Reach required);

  int64_t size() const { return size_; }

  // Replaces each number in `[0, size())` by the row of that anchor.
  void Locate(absl::Span<int64_t> numbers) const;

  // Stands for the anchors in a checkpoint, and visits them all. Part of the
  // format.
  uint64_t FullDigest() const;

  // Stands for the anchors in the checkpoints of files, which may have too many
  // to visit. Part of the format.
  uint64_t BriefDigest() const;

 private:
  Status CheckListed(const TableRuns& runs, Reach required) const;
  Status Space(const TableRuns& runs, Reach required, int64_t overshoot);

  IntVector given_;
  int64_t step_ = 0;  // 0 if they are listed.
  int64_t size_ = 0;
  // With a step, for each run that has anchors: the last one, the number after
  // its own and, if the last may overshoot, the row that it is moved back to.
  std::vector<int64_t> lasts_, ends_, caps_;
  std::optional<RangeIndex> index_;  // Over `ends_`, unless one sum will do.
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_TABLE_ANCHORS_H_
