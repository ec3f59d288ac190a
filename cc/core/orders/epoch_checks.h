#ifndef TF_SLIDING_CC_CORE_ORDERS_EPOCH_CHECKS_H_
#define TF_SLIDING_CC_CORE_ORDERS_EPOCH_CHECKS_H_

#include <memory>
#include <optional>
#include <string>

#include "cc/core/orders/epochs.h"
#include "cc/core/orders/iterator_path.h"

namespace tf_sliding {

// What is refused of a dataset, because it would go wrong with no error.
struct EpochChecks {
  // Returns why an iterator at `path` is refused, if it is. `served` says that
  // it runs in a worker of the tf.data service.
  std::optional<std::string> Refusal(const IteratorPath& path,
                                     bool served) const;

  // Each iterator has a new order, and the caller has named no epoch. Refuses a
  // `skip` within a pass, and two inputs of a `zip` that have this order.
  bool reorders = false;
  // Epochs also differ in their windows. Refuses the service with no `repeat`.
  bool redraws = false;
  // The elements are single windows. Refuses to split them as batches.
  bool unbatched = false;
  // The global seed, if the order rests on it. Refuses to deal the windows out.
  std::string global_seed;
};

// An iterator under a `zip`. Equal values of `order` stand for one order.
struct ZipInput {
  static constexpr char kRefusal[] =
      "Two inputs of a `zip` read the same shuffled or sampled windows, each "
      "in an order of its own, so their pairs would not match. For pairs that "
      "match, make both halves in one `map`. For independent pairs, give each "
      "input its own `seed=`.";

  // Keeps `input` known for as long as the result lives. Returns null if
  // another input of one of its `zip`s has its order. Thread-safe.
  static std::shared_ptr<const ZipInput> Admit(ZipInput input);

  EpochCounter::Pipeline pipeline;
  IteratorPath path;
  std::string order;
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_CORE_ORDERS_EPOCH_CHECKS_H_
