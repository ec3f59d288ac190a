#include "cc/core/orders/epoch_checks.h"

#include <algorithm>
#include <list>
#include <utility>

#include "cc/core/mutex.h"

namespace tf_sliding {
namespace {

bool Clash(const ZipInput& a, const ZipInput& b) {
  return a.pipeline == b.pipeline && a.order == b.order &&
         std::any_of(
             a.path.zips.begin(), a.path.zips.end(), [&](const auto& zip) {
               const auto same = b.path.zips.find(zip.first);
               return same != b.path.zips.end() && same->second != zip.second;
             });
}

}  // namespace

std::optional<std::string> EpochChecks::Refusal(const IteratorPath& path,
                                                bool served) const {
  if (reorders && path.skipped) {
    return "`skip` follows shuffled or sampled windows, which have a new order "
           "in each epoch, so `take` and `skip` would overlap. For a split, "
           "use `where` before the shuffle, or split a stream's rows before "
           "its windows. To resume within an epoch, pass its number as "
           "`epoch=`.";
  }
  if (reorders && redraws && served && !path.repeated) {
    return "The tf.data service rebuilds a dataset for each pass, so `sample` "
           "or `every` would draw the same windows each time. Call `repeat` or "
           "`endless` before `distribute`, or pass each pass its number as "
           "`epoch=`.";
  }
  if (unbatched && path.rebatched) {
    return "These windows have no batch axis, so `tf.distribute` or `rebatch` "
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

std::shared_ptr<const ZipInput> ZipInput::Admit(ZipInput input) {
  // Two orders of one table share no dataset, so the list is the process's.
  static auto& mutex = *new Mutex;
  static auto& admitted = *new std::list<std::weak_ptr<const ZipInput>>;
  const Lock lock(mutex);
  admitted.remove_if([](const auto& each) { return each.expired(); });
  for (const auto& each : admitted) {
    if (const auto other = each.lock(); other && Clash(input, *other))
      return nullptr;
  }
  const auto kept = std::make_shared<const ZipInput>(std::move(input));
  admitted.push_back(kept);
  return kept;
}

}  // namespace tf_sliding
