#include "cc/kernels/files/disk_watch.h"

#include <sys/resource.h>

#include <utility>

namespace tf_sliding {

bool DiskWatch::IsCold() {
  // Asking takes as long as a small batch does, so in time it becomes rare.
  constexpr int64_t kBatchesBetweenLooks = 32;
  const int64_t quiet = batches_since_wait_++;
  rusage usage;
  if ((quiet < kColdBatches + 4 || quiet % kBatchesBetweenLooks == 0) &&
      getrusage(RUSAGE_SELF, &usage) == 0) {
    const int64_t before = std::exchange(major_faults_, usage.ru_majflt);
    if (before >= 0 && before != major_faults_) batches_since_wait_ = 0;
  }
  return batches_since_wait_ < kColdBatches;
}

}  // namespace tf_sliding
