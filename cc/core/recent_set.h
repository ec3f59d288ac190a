#ifndef TF_SLIDING_CC_CORE_RECENT_SET_H_
#define TF_SLIDING_CC_CORE_RECENT_SET_H_

#include <cstdint>
#include <utility>
#include <vector>

namespace tf_sliding {

// Holds at least the last `kRemembered` hashes that were added, in 2 MiB at
// most. It is flat because a stream may add one for every row.
class RecentSet {
 public:
  static constexpr size_t kRemembered = 1 << 16;

  bool Has(uint64_t hash) const {
    return newer_[Find(newer_, hash)] != 0 || older_[Find(older_, hash)] != 0;
  }

  void Add(uint64_t hash) {
    if (count_ == kRemembered) {
      older_ = std::exchange(newer_, Slots(newer_.size()));
      count_ = 0;
    } else if (2 * count_ == newer_.size()) {
      for (uint64_t held : std::exchange(newer_, Slots(4 * count_))) {
        if (held != 0) newer_[Find(newer_, held)] = held;
      }
    }
    count_ += std::exchange(newer_[Find(newer_, hash)], hash | 1) == 0;
  }

 private:
  // A power of two of them, at most half in use. Those have their last bit set.
  using Slots = std::vector<uint64_t>;

  // The slot that holds `hash`, or else the empty one for it.
  static size_t Find(const Slots& slots, uint64_t hash) {
    const size_t mask = slots.size() - 1;
    size_t i = (hash >> 1) & mask;
    while (slots[i] != 0 && slots[i] != (hash | 1)) i = (i + 1) & mask;
    return i;
  }

  Slots newer_ = Slots(2), older_ = Slots(2);
  size_t count_ = 0;  // In `newer_`.
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_CORE_RECENT_SET_H_
