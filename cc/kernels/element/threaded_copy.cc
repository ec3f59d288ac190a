#include "cc/kernels/element/threaded_copy.h"

#include <algorithm>

#include "cc/core/mutex.h"
#include "cc/core/platform.h"

namespace tf_sliding {
namespace {

// Another thread pays only for a part of at least this size, and of the second
// if it must be woken for this copy alone.
constexpr int64_t kBytesPerThread = 256 << 10;
constexpr int64_t kBytesPerWokenThread = 1 << 20;
// More threads than this only queue for the memory bus.
constexpr int64_t kMaxThreads = 8;
// An output this large would leave the cache before anything reads it.
constexpr int64_t kPastCacheBytes = 8 << 20;
// Up to this size, one that is written again at once is still in the cache.
// Scattered rows push it out, except on AMD's processors.
constexpr int64_t kRewrittenInCacheBytes = 24 << 20;

bool IsBusy(const ThreadTeam* team) {
  return team != nullptr && team->IsBusy();
}

int64_t MostThreads(int64_t bytes, const Resources& resources) {
  return std::min({resources.threads, kMaxThreads, bytes / kBytesPerThread});
}

}  // namespace

bool IsPastCache(int64_t bytes, bool scattered, const Resources& resources) {
  if (bytes < kPastCacheBytes) return false;
  // With side work, the team is busy with this output, not the one before.
  const bool at_once = resources.side_work == nullptr && IsBusy(resources.team);
  return bytes >= kRewrittenInCacheBytes || !at_once || (scattered && !IsAmd());
}

bool IsWorthSharing(int64_t bytes, const Resources& resources) {
  return MostThreads(bytes, resources) > 1;
}

Status ShareCopy(const Resources& resources, int64_t bytes, bool is_slow,
                 int64_t num_tasks, absl::FunctionRef<Status(int64_t)> copy) {
  int64_t threads = MostThreads(bytes, resources);
  if (!is_slow && resources.side_work == nullptr && !IsBusy(resources.team))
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
