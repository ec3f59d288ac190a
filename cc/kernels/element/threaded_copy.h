#ifndef TF_SLIDING_CC_KERNELS_ELEMENT_THREADED_COPY_H_
#define TF_SLIDING_CC_KERNELS_ELEMENT_THREADED_COPY_H_

#include <algorithm>

#include "absl/functional/function_ref.h"
#include "cc/core/mutex.h"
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

// Another thread pays only for a part of at least this size, and of the second
// if it must be woken for this copy alone.
inline constexpr int64_t kBytesPerThread = 256 << 10;
inline constexpr int64_t kBytesPerWokenThread = 1 << 20;
// More threads than this only queue for the memory bus.
inline constexpr int64_t kMaxThreads = 8;

inline int64_t MostThreads(int64_t bytes, const Resources& resources) {
  return std::min({resources.threads, kMaxThreads, bytes / kBytesPerThread});
}

// Whether a copy of `bytes` is large enough to be cut into tasks.
inline bool IsWorthSharing(int64_t bytes, const Resources& resources) {
  return MostThreads(bytes, resources) > 1;
}

// Calls `copy(task)` for each task of such a copy, on as many threads as pay,
// and returns the failure of the lowest. `is_slow` says that it does more than
// move the bytes.
inline Status ShareCopy(const Resources& resources, int64_t bytes, bool is_slow,
                        int64_t num_tasks,
                        absl::FunctionRef<Status(int64_t)> copy) {
  int64_t threads = MostThreads(bytes, resources);
  if (!is_slow && resources.side_work == nullptr && !resources.team->IsBusy())
    threads = std::clamp<int64_t>(bytes / kBytesPerWokenThread, 1, threads);
  Mutex mutex;  // Guards the next two.
  int64_t lowest_failed = num_tasks;
  Status failure;
  resources.team->ParallelFor(
      *resources.runner, threads - 1, num_tasks,
      [&](int64_t i) {
        const Status status = CatchOutOfMemory([&] { return copy(i); });
        if (status.ok()) return;
        const Lock lock(mutex);
        if (i > lowest_failed) return;
        lowest_failed = i;
        failure = status;
      },
      resources.side_work);
  return failure;
}

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_ELEMENT_THREADED_COPY_H_
