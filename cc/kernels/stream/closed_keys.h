#ifndef TF_SLIDING_CC_KERNELS_STREAM_CLOSED_KEYS_H_
#define TF_SLIDING_CC_KERNELS_STREAM_CLOSED_KEYS_H_

#include <optional>
#include <string>

#include "cc/core/recent_set.h"
#include "cc/kernels/stream/run_fields.h"

namespace tf_sliding {

// Refuses a key that returns to a stream with one open key. No checkpoint holds
// its state.
class ClosedKeys {
 public:
  // Opens the key of `row`, the first of a run, and closes the one before. It
  // does so even if it fails, so that the row is refused only once.
  Status Open(const RunFields& fields, absl::Span<const RowTensor> components,
              int64_t row);

 private:
  std::optional<uint64_t> open_;
  RecentSet closed_;
  std::string key_;  // Kept only for its memory.
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_STREAM_CLOSED_KEYS_H_
