#ifndef TF_SLIDING_CC_CORE_SHORT_RUNS_H_
#define TF_SLIDING_CC_CORE_SHORT_RUNS_H_

#include <algorithm>
#include <bitset>
#include <cstdint>

namespace tf_sliding {

// Watches for runs that are mostly shorter than a window's span, which is how
// rows of different keys look when they take turns.
class ShortRuns {
 public:
  static constexpr int64_t kRemembered = 1000;

  ShortRuns() = default;

  // Goes on from a checkpoint, which holds the counts but not their order.
  ShortRuns(int64_t num_short, int64_t longest, bool seen_long)
      : longest_(longest), seen_long_(seen_long) {
    while (num_short_ < num_short) Remember(true);
  }

  void Record(int64_t rows, int64_t span) {
    if (rows == 0) return;
    Remember(rows < span);
    seen_long_ |= rows >= span;
    if (rows < span) longest_ = std::max(longest_, rows);
  }

  bool Suspicious(bool input_ended) const {
    return (num_recent() == kRemembered && 2 * num_short_ > kRemembered) ||
           (input_ended && num_short_ > 0 && !seen_long_);
  }

  int64_t num_recent() const { return std::min(num_runs_, kRemembered); }
  int64_t num_short() const { return num_short_; }  // Of the recent runs.
  int64_t longest() const { return longest_; }      // Of all short runs.
  bool seen_long() const { return seen_long_; }

 private:
  void Remember(bool is_short) {
    auto oldest = is_short_[num_runs_++ % kRemembered];
    num_short_ += int{is_short} - int{oldest};
    oldest = is_short;
  }

  std::bitset<kRemembered> is_short_;
  int64_t num_runs_ = 0;
  int64_t num_short_ = 0;
  int64_t longest_ = 0;
  bool seen_long_ = false;
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_CORE_SHORT_RUNS_H_
