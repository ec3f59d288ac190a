#ifndef TF_SLIDING_CC_KERNELS_TABLE_SPACED_ANCHORS_H_
#define TF_SLIDING_CC_KERNELS_TABLE_SPACED_ANCHORS_H_

#include <cstdint>
#include <memory>

#include "cc/core/offsets.h"
#include "cc/kernels/shared/common.h"
#include "cc/kernels/table/anchors.h"
#include "cc/kernels/table/int_vector.h"
#include "cc/kernels/table/runs.h"

namespace tf_sliding {

// Anchors that are computed, not stored. In each run they begin at its entry of
// `firsts`, and lie `step` apart for as long as the `required` offsets fit.
Status MakeSpacedAnchors(const IntVector& firsts, int64_t step,
                         const TableRuns& runs, Reach required,
                         std::unique_ptr<const TableAnchors>* anchors);

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_TABLE_SPACED_ANCHORS_H_
