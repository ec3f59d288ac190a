#ifndef TF_SLIDING_CC_KERNELS_INDEXED_EPOCH_CURSOR_H_
#define TF_SLIDING_CC_KERNELS_INDEXED_EPOCH_CURSOR_H_

#include <cstdint>
#include <memory>
#include <string>

#include "cc/core/orders/epochs.h"
#include "cc/kernels/common/checkpoint.h"
#include "cc/kernels/common/common.h"
#include "cc/kernels/element/selection.h"
#include "cc/kernels/indexed/epoch_source.h"
#include "cc/kernels/indexed/splits.h"
#include "tensorflow/core/framework/dataset.h"

namespace tf_sliding {

// The positions that one iterator has yet to read: the rest of its own epoch,
// or what the tf.data service deals it. Not thread-safe.
class EpochCursor {
 public:
  // `size` is the number of positions in an epoch.
  EpochCursor(int64_t size, Batching batching, EpochCounters& epochs)
      : size_(size), batching_(batching), epoch_(epochs) {}

  Status Start(tensorflow::data::IteratorContext* ctx,
               const std::string& prefix);

  // Takes the positions of the next element.
  Status Claim(Split* claimed, bool* end_of_sequence);

  Status Save(StateWriter& writer) const;
  Status Restore(const StateReader& reader);

 private:
  const int64_t size_;
  const Batching batching_;
  IteratorEpoch epoch_;
  // Null unless the tf.data service deals the windows out.
  std::shared_ptr<tensorflow::data::SplitProvider> split_provider_;
  // What is left of the epoch, or of the latest split.
  Split remaining_;
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_INDEXED_EPOCH_CURSOR_H_
