#include "cc/core/parallel.h"

#include <atomic>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <new>

namespace tf_sliding {
namespace {

class Job {
 public:
  Job(int64_t count, const std::function<void(int64_t)>& work)
      : count_(count), work_(work) {}

  void Help() {
    int64_t done = 0;
    for (int64_t i; (i = claimed_++) < count_; ++done) work_(i);
    const std::lock_guard lock(mutex_);
    finished_ += done;
    if (finished_ == count_) all_finished_.notify_one();
  }

  void Wait() {
    std::unique_lock lock(mutex_);
    all_finished_.wait(lock, [this] { return finished_ == count_; });
  }

 private:
  const int64_t count_;
  // Dangles once `Wait` returns, but by then nothing is left to claim.
  const std::function<void(int64_t)>& work_;
  std::atomic<int64_t> claimed_ = 0;
  std::mutex mutex_;
  std::condition_variable all_finished_;
  int64_t finished_ = 0;
};

}  // namespace

void ShareWork(const Runner& runner, int64_t helpers, int64_t count,
               const std::function<void(int64_t)>& work) {
  const auto job = std::make_shared<Job>(count, work);
  try {
    for (int64_t i = 0; i < helpers; ++i) runner([job] { job->Help(); });
  } catch (const std::bad_alloc&) {
    // Fewer helpers will do. Those that have started still need `work`.
  }
  job->Help();
  job->Wait();
}

}  // namespace tf_sliding
