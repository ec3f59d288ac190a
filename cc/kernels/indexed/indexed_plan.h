#ifndef TF_SLIDING_CC_KERNELS_INDEXED_INDEXED_PLAN_H_
#define TF_SLIDING_CC_KERNELS_INDEXED_INDEXED_PLAN_H_

#include <chrono>
#include <memory>
#include <string>
#include <vector>

#include "cc/kernels/common/checkpoint.h"
#include "cc/kernels/element/buffer_pool.h"
#include "cc/kernels/element/selection.h"
#include "cc/kernels/element/threaded_copy.h"
#include "cc/kernels/indexed/order.h"
#include "cc/kernels/indexed/splits.h"

namespace tf_sliding {

// Builds the elements of one iterator. Not thread-safe.
class ElementReader {
 public:
  virtual ~ElementReader() = default;

  // Builds one element from the windows of `split`.
  virtual Status Read(Resources resources, Split split,
                      std::vector<Tensor>* element) = 0;

  // Fails if a file that those windows read has changed. An iterator checks all
  // files once for each epoch instead.
  virtual Status CheckFiles(Split split) = 0;
};

// The checked arguments of an op that can read any window by its number.
// Immutable once parsed.
struct IndexedPlan {
  // What differs between the ops in their checkpoints and messages.
  struct Words {
    const char* iterator;  // Part of the checkpoint format.
    const char* noun;
    const char* if_other_windows;
    const char* if_too_large;
  };

  virtual ~IndexedPlan() = default;

  virtual Words words() const = 0;
  // For `EncodeArguments`. Values and paths are left out: a position means the
  // same after they are, say, normalised anew or moved.
  virtual ArgumentList Describe() const = 0;
  // Equal for equal choices of windows from one table.
  virtual uint64_t DigestOfWindows() const = 0;
  virtual std::unique_ptr<ElementReader> MakeReader(
      Batching elements, std::shared_ptr<BufferPool> pool) const = 0;
  // Fails if any file has changed.
  virtual Status CheckFiles() const = 0;
  // Fails if the windows may not be dealt out among workers.
  virtual Status CheckSplittable() const { return OkStatus(); }
  // Fails if the dataset or its iterators mean nothing in another process.
  virtual Status CheckPortable() const { return OkStatus(); }

  Batching batching;
  std::unique_ptr<const EpochOrder> order;
  std::string part;  // The calls of `part` that led here, for messages.
};

// Checks the files when an endless order has begun another epoch, which it does
// with no new iterator. That is at most once a second, since an epoch may take
// far less time than the check. Not thread-safe.
class EpochFileCheck {
 public:
  Status Before(const IndexedPlan& plan, Split split) {
    const int64_t epoch = plan.order->EpochAt(split.end - 1);
    if (epoch == checked_ || Clock::now() < checked_at_ + kPause)
      return OkStatus();
    SLIDE_TRY(plan.CheckFiles());
    checked_ = epoch;
    checked_at_ = Clock::now();
    return OkStatus();
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::seconds kPause{1};

  int64_t checked_ = 0;
  Clock::time_point checked_at_ = Clock::now();
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_INDEXED_INDEXED_PLAN_H_
