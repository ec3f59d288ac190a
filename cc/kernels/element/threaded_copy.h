#ifndef TF_SLIDING_CC_KERNELS_ELEMENT_THREADED_COPY_H_
#define TF_SLIDING_CC_KERNELS_ELEMENT_THREADED_COPY_H_

#include "absl/functional/function_ref.h"
#include "cc/core/parallel.h"
#include "cc/kernels/common/common.h"

namespace tf_sliding {

// What the runtime lends for one call.
struct Resources {
  Allocator* allocator;
  const Runner* runner = nullptr;
  int64_t threads = 1;
  ThreadTeam* team = nullptr;
  // What this thread may do while others copy. It may add rows to the columns,
  // but neither drop nor move any.
  const SideWork* side_work = nullptr;
};

// Whether an output of `bytes` is best written past the processor's cache.
bool IsPastCache(int64_t bytes, bool scattered, const Resources& resources);

// Whether a copy of `bytes` is large enough to be cut into tasks.
bool IsWorthSharing(int64_t bytes, const Resources& resources);

// Calls `copy(task)` for each task of such a copy, on as many threads as pay,
// and returns the failure of the lowest. `is_slow` says that it does more than
// move the bytes.
Status ShareCopy(const Resources& resources, int64_t bytes, bool is_slow,
                 int64_t num_tasks, absl::FunctionRef<Status(int64_t)> copy);

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_ELEMENT_THREADED_COPY_H_
