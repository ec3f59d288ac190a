#ifndef TF_SLIDING_CC_CORE_ORDERS_EPOCH_CHECKS_H_
#define TF_SLIDING_CC_CORE_ORDERS_EPOCH_CHECKS_H_

#include <algorithm>
#include <list>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "cc/core/mutex.h"
#include "cc/core/orders/epochs.h"
#include "cc/core/orders/iterator_path.h"

namespace tf_sliding {

// What is refused of a dataset, because it would go wrong with no error.
struct EpochChecks {
  // Returns why an iterator at `path` is refused, if it is. `served` says that
  // it runs in a worker of the tf.data service.
  std::optional<std::string> Refusal(const IteratorPath& path,
                                     bool served) const {
    if (reorders && path.skipped) {
      return "`skip` follows shuffled or sampled windows, which have a new "
             "order "
             "in each epoch, so `take` and `skip` would overlap. For a split, "
             "use `where` before the shuffle, or split a stream's rows before "
             "its windows. To resume within an epoch, pass its number as "
             "`epoch=`.";
    }
    if (reorders && redraws && served && !path.repeated) {
      return "The tf.data service rebuilds a dataset for each pass, so "
             "`sample` "
             "or `every` would draw the same windows each time. Call `repeat` "
             "or "
             "`endless` before `distribute`, or pass each pass its number as "
             "`epoch=`.";
    }
    if (unbatched && path.rebatched) {
      return "These windows have no batch axis, so `tf.distribute` or "
             "`rebatch` "
             "would cut each window along its first axis. Call `batch` first.";
    }
    // The service sends one graph, and so one seed, to all its workers.
    if (!global_seed.empty() && path.dealt_out && !served) {
      return "These windows are dealt out among workers, but their order rests "
             "on the global seed, which may differ between workers. Pass the "
             "same seed on all of them, such as `seed=" +
             global_seed + "`.";
    }
    return std::nullopt;
  }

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
  static std::shared_ptr<const ZipInput> Admit(ZipInput input) {
    // Two orders of one table share no dataset, so the list is the process's.
    static auto& mutex = *new Mutex;
    static auto& admitted = *new std::list<std::weak_ptr<const ZipInput>>;
    const Lock lock(mutex);
    admitted.remove_if([](const auto& each) { return each.expired(); });
    for (const auto& each : admitted) {
      if (const auto other = each.lock(); other && input.Clashes(*other))
        return nullptr;
    }
    const auto kept = std::make_shared<const ZipInput>(std::move(input));
    admitted.push_back(kept);
    return kept;
  }

  bool Clashes(const ZipInput& other) const {
    const auto enters_elsewhere = [&](const auto& zip) {
      const auto same = other.path.zips.find(zip.first);
      return same != other.path.zips.end() && same->second != zip.second;
    };
    return pipeline == other.pipeline && order == other.order &&
           std::any_of(path.zips.begin(), path.zips.end(), enters_elsewhere);
  }

  EpochCounter::Pipeline pipeline;
  IteratorPath path;
  std::string order;
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_CORE_ORDERS_EPOCH_CHECKS_H_
