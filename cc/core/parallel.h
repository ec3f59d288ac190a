#ifndef TF_SLIDING_CC_CORE_PARALLEL_H_
#define TF_SLIDING_CC_CORE_PARALLEL_H_

#include <cstdint>
#include <functional>

namespace tf_sliding {

// Runs a closure on some thread, sooner or later.
using Runner = std::function<void(std::function<void()>)>;

// Calls `work(i)` for each `i < count`, on this thread and on up to `helpers`
// threads of `runner`, and returns when all calls have.
//
// It never waits for a helper to start: if the runner's threads are busy, this
// thread does all the work, and the helpers find none left.
void ShareWork(const Runner& runner, int64_t helpers, int64_t count,
               const std::function<void(int64_t)>& work);

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_CORE_PARALLEL_H_
