#include "cc/kernels/indexed/indexed_dataset.h"
#include "cc/kernels/patch/patch_plan.h"

namespace tf_sliding {

REGISTER_KERNEL_BUILDER(
    Name("SlidePatchDataset").Device(tensorflow::DEVICE_CPU),
    IndexedDatasetOp<PatchPlan>);

}  // namespace tf_sliding
