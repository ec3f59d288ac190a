#ifndef TF_SLIDING_CC_KERNELS_TABLE_LISTED_ANCHORS_H_
#define TF_SLIDING_CC_KERNELS_TABLE_LISTED_ANCHORS_H_

#include <memory>

#include "cc/core/offsets.h"
#include "cc/kernels/shared/common.h"
#include "cc/kernels/table/anchors.h"
#include "cc/kernels/table/int_vector.h"
#include "cc/kernels/table/runs.h"

namespace tf_sliding {

// Anchors that the op was given one by one. Refuses one that is out of order,
// or whose `required` offsets leave its run.
Status MakeListedAnchors(IntVector listed, const TableRuns& runs,
                         Reach required,
                         std::unique_ptr<const TableAnchors>* anchors);

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_TABLE_LISTED_ANCHORS_H_
