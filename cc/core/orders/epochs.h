#ifndef TF_SLIDING_CC_CORE_ORDERS_EPOCHS_H_
#define TF_SLIDING_CC_CORE_ORDERS_EPOCHS_H_

#include <unistd.h>

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "cc/core/mutex.h"
#include "cc/core/orders/iterator_path.h"

namespace tf_sliding {

// Numbers the passes over some windows. Thread-safe. The rules:
//
// 1. A pipeline is all iterators under one `iter(dataset)`. It takes its first
//    epoch when it is first read: the one after all that have been read so far.
// 2. From there it counts its own iterators, as they are made. So its epochs do
//    not depend on other pipelines that prefetch meanwhile.
// 3. Pipelines that are dealt out among workers have a counter of their own.
//    One that may make several passes takes a whole span of epochs, since
//    workers differ in how far they read ahead.
// 4. Each further call for an order with no seed starts a span later, except
//    where it is dealt out.
// 5. A checkpoint holds its pipeline's count. But a stock `batch` drops its
//    input at the end of a pass, and the path then gives the count.
// 6. That cannot be done under nested `repeat`s, whose lengths the path does
//    not give. There, epochs after the first outer pass are derived from it.
//
// epoch_checks.h lists the pipelines that these rules would make wrong.
class EpochCounter {
 public:
  // Counted epochs lie below this one, and derived epochs below twice as much.
  static constexpr int64_t kFirstDerived = int64_t{1} << 61;
  // More passes than any pipeline makes.
  static constexpr int64_t kSpan = int64_t{1} << 32;

  // Any object that lives as long as one pipeline, and identifies it.
  using Pipeline = std::shared_ptr<const void>;

  // An iterator's epoch, or its distance from a first that is yet to be taken.
  struct Ticket {
    int64_t number = 0;
    bool is_relative = false;
  };

  // What a checkpoint holds of a pipeline.
  struct Count {
    int64_t upcoming = 0;
    // The pipeline's first epoch. Without it, none is derived.
    std::optional<int64_t> first;
  };

  explicit EpochCounter(int64_t origin = 0)
      : origin_(origin), upcoming_(origin) {}

  int64_t origin() const { return origin_; }

  // For each new iterator of `pipeline`, which the other methods then know.
  Ticket Draw(const Pipeline& pipeline, const IteratorPath& path,
              bool restoring);

  // Returns the ticket's epoch, which later pipelines will not repeat.
  int64_t Read(const Pipeline& pipeline, const IteratorPath& path,
               Ticket ticket);

  // Has the pipeline take its first epoch now, if it has none.
  void Begin(const Pipeline& pipeline, const IteratorPath& path);

  // The ticket's epoch and the pipeline's count, if it were read now.
  std::pair<int64_t, Count> Peek(const Pipeline& pipeline, Ticket ticket) const;

  // Makes `pipeline`, and any later one, go on from `count`.
  void Resume(const Pipeline& pipeline, const IteratorPath& path, Count count);

 private:
  struct Progress {
    // Until the pipeline has begun, this counts from 0.
    Count count;
    bool has_begun = false;
    // Restored, and as yet without any state of ours.
    bool lost_count = false;
    // Each use of the table in the pipeline, in order of appearance.
    std::vector<std::string> sites;
  };

  void BeginAt(int64_t first, const IteratorPath& path, Progress& progress)
      SLIDE_REQUIRES(mutex_);
  int64_t FirstEpochOfSavedPipeline() const SLIDE_REQUIRES(mutex_);
  // Where a later pipeline may start, once one has read `epoch`.
  int64_t After(int64_t epoch, const IteratorPath& path) const;

  const int64_t origin_;
  mutable Mutex mutex_;
  int64_t upcoming_ SLIDE_GUARDED_BY(mutex_);
  // The first epoch of the pipeline that was last resumed, or else of the
  // earliest that came to a second pass.
  std::optional<int64_t> likely_first_ SLIDE_GUARDED_BY(mutex_);
  std::map<std::weak_ptr<const void>, Progress, std::owner_less<>> pipelines_
      SLIDE_GUARDED_BY(mutex_);
};

// The counters of one order, which `earlier_orders` with no seed came before.
struct EpochCounters {
  EpochCounters(int64_t first_epoch, uint64_t earlier_orders)
      : whole(first_epoch + earlier_orders * EpochCounter::kSpan %
                                (EpochCounter::kFirstDerived / 2)),
        dealt_out(first_epoch) {}

  EpochCounter& For(const IteratorPath& path) {
    return path.dealt_out ? dealt_out : whole;
  }

  EpochCounter whole;
  EpochCounter dealt_out;
  // A fork copies the counters, and then no copy sees the others count.
  const pid_t process = getpid();
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_CORE_ORDERS_EPOCHS_H_
