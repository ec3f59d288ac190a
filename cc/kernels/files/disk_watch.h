#ifndef TF_SLIDING_CC_KERNELS_FILES_DISK_WATCH_H_
#define TF_SLIDING_CC_KERNELS_FILES_DISK_WATCH_H_

#include <cstdint>

namespace tf_sliding {

// Notices when the process waits for the disk. Announcing a batch's windows to
// the system then has them read side by side, and no more than they need. But
// it costs more than the copy does if they are in the page cache.
class DiskWatch {
 public:
  // To be called once for each batch.
  bool IsCold();

 private:
  // Announcing prevents most waits, so it lasts this long after one.
  static constexpr int64_t kColdBatches = 64;

  int64_t batches_since_wait_ = kColdBatches;
  int64_t major_faults_ = -1;
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_FILES_DISK_WATCH_H_
