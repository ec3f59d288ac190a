#ifndef TF_SLIDING_CC_KERNELS_TABLE_ANCHORS_H_
#define TF_SLIDING_CC_KERNELS_TABLE_ANCHORS_H_

#include <cstdint>

#include "absl/types/span.h"

namespace tf_sliding {

// Which rows of a table are anchors. They are numbered in increasing order,
// which is table order, and each one's window fits its run. Immutable.
class TableAnchors {
 public:
  virtual ~TableAnchors() = default;

  virtual int64_t size() const = 0;

  // Replaces each number in `[0, size())` by the row of that anchor.
  virtual void Locate(absl::Span<int64_t> numbers) const = 0;

  // Stands for the anchors in the checkpoints of files, which may have too many
  // to visit. Part of the format.
  virtual uint64_t BriefDigest() const = 0;
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_TABLE_ANCHORS_H_
