#ifndef TF_SLIDING_CC_CORE_SHORT_RUNS_H_
#define TF_SLIDING_CC_CORE_SHORT_RUNS_H_

#include <algorithm>
#include <cstdint>

namespace tf_sliding {

// Watches for runs that are all shorter than a window's span, which is how rows
// of different keys look when they take turns.
struct ShortRuns {
  static constexpr int64_t kSuspiciousStreak = 1000;

  int64_t streak = 0;   // Short runs since the last long one.
  int64_t longest = 0;  // The longest of those.
  bool seen_long = false;

  void Record(int64_t rows, int64_t span) {
    if (rows >= span) {
      *this = {0, 0, true};
    } else if (rows > 0) {
      streak = std::min(streak + 1, kSuspiciousStreak);
      longest = std::max(longest, rows);
    }
  }

  bool Suspicious(bool input_ended) const {
    return streak == kSuspiciousStreak ||
           (input_ended && streak > 0 && !seen_long);
  }
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_CORE_SHORT_RUNS_H_
