#ifndef TF_SLIDING_CC_CORE_PARALLEL_H_
#define TF_SLIDING_CC_CORE_PARALLEL_H_

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>

namespace tf_sliding {

// Runs a closure on some thread, sooner or later.
using Runner = std::function<void(std::function<void()>)>;

// Does a step of the caller's other work, and returns false if there was none.
// It must not throw.
using SideWork = std::function<bool()>;

// The helpers of one caller, from one job to the next. Waking a thread takes as
// long as copying a megabyte. So while jobs follow each other at once, helpers
// wait a moment for the next. Not thread-safe.
class ThreadTeam {
 public:
  // Calls `work(i)` for each `i < count`, on this thread and on up to `helpers`
  // threads of `runner`, and returns when all calls have. It never waits for a
  // helper to start: if the runner's threads are busy, this one does it all.
  //
  // This thread joins in only once `side_work` has no more steps, and takes no
  // further step when the work is done.
  void ParallelFor(const Runner& runner, int64_t helpers, int64_t count,
                   const std::function<void(int64_t)>& work,
                   const SideWork* side_work = nullptr);

  // Whether the last job ended only a moment ago.
  bool IsBusy() const;

 private:
  class JobSlot;
  class Job;

  std::shared_ptr<JobSlot> slot_;
  std::chrono::steady_clock::time_point last_job_ended_;
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_CORE_PARALLEL_H_
