#ifndef TF_SLIDING_CC_CORE_ORDERS_ITERATOR_PATH_H_
#define TF_SLIDING_CC_CORE_ORDERS_ITERATOR_PATH_H_

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace tf_sliding {

// The iterators above one of ours, as its prefix names them. For example:
// `Iterator::Root::ForeverRepeat[3]::BatchV2::Zip[1]::SlideTable`.
struct IteratorPath {
  // The pass of the nearest `repeat`, or 0. A `repeat` beyond a `flat_map` or
  // the like does not count, as each of its passes makes many iterators.
  int64_t repetition = 0;

  // The prefix without the passes, which tells two uses of a dataset apart.
  std::string site;

  // Whether there are several `repeat`s, and a stock iterator that may drop
  // ours, with its state, while the outer one has passes to go.
  bool may_lose_count = false;
  bool in_first_outer_pass = true;

  // Every number in brackets, outermost first.
  std::vector<int64_t> indices;

  // Whether `tf.distribute` deals the batches out among workers, each of which
  // makes them all.
  bool dealt_by_batch = false;
  // Whether any `shard` deals the elements out, as automatic sharding does too.
  bool dealt_out = false;

  // Whether a `repeat`, a `flat_map` or the like may make many passes.
  bool repeated = false;
  // Whether a `skip` counts within one pass.
  bool skipped = false;
  // Whether the elements reach a `rebatch` as they are, but for a `map`.
  bool rebatched = false;
  // For each `zip`, its own site and the input that leads here.
  std::map<std::string, int64_t> zips;
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_CORE_ORDERS_ITERATOR_PATH_H_
