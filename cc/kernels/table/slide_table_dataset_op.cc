#include "cc/kernels/indexed/indexed_dataset.h"
#include "cc/kernels/table/table_inputs.h"
#include "cc/kernels/table/table_plan.h"

namespace tf_sliding {

REGISTER_KERNEL_BUILDER(
    Name(TableInputs::kFirstOp).Device(tensorflow::DEVICE_CPU),
    IndexedDatasetOp<TablePlan>);
REGISTER_KERNEL_BUILDER(
    Name(TableInputs::kSecondOp).Device(tensorflow::DEVICE_CPU),
    IndexedDatasetOp<TablePlan>);

}  // namespace tf_sliding
