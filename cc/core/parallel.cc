#include "cc/core/parallel.h"

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <new>
#include <thread>
#include <vector>

#include "cc/core/platform.h"

namespace tf_sliding {
namespace {

using Clock = std::chrono::steady_clock;

// How long a thread spins for what is about to happen.
constexpr auto kMoment = std::chrono::microseconds(50);
// After this, a helper gives its thread back, as the runner has other work too.
constexpr auto kLongestStay = std::chrono::milliseconds(20);

template <typename Condition>
bool SpinUntil(Condition condition) {
  for (const auto deadline = Clock::now() + kMoment; !condition();) {
    if (Clock::now() > deadline) return false;
    Pause();
  }
  return true;
}

}  // namespace

// Every atomic here is sequentially consistent, so nothing rests on x86-64's
// stronger order. A helper gets the job, and with it all that the caller wrote
// before, under the slot's mutex. The caller sees what helpers wrote, since
// each adds to `finished_` afterwards.
class ThreadTeam::Job {
 public:
  Job(int64_t threads, int64_t count, const std::function<void(int64_t)>& work,
      bool more_are_near)
      : count_(count),
        work_(work),
        more_are_near_(more_are_near),
        ranges_(threads) {
    for (int64_t i = 0; i < threads; ++i) {
      ranges_[i].next = count * i / threads;
      ranges_[i].end = count * (i + 1) / threads;
    }
  }

  bool more_are_near() const { return more_are_near_; }

  // Each thread begins with a range of its own, which in a reused output is the
  // part that its cache still holds. Then it takes from the others'.
  void Help(size_t thread) {
    int64_t done = 0;
    for (size_t step = 0; step < ranges_.size(); ++step) {
      Range& range = ranges_[(thread + step) % ranges_.size()];
      for (int64_t i; (i = range.next++) < range.end; ++done) work_(i);
    }
    if ((finished_ += done) < count_) return;
    const std::lock_guard lock(mutex_);
    all_finished_.notify_one();
  }

  bool IsFinished() const { return finished_ == count_; }

  void Wait() {
    const auto finished = [this] { return IsFinished(); };
    if (SpinUntil(finished)) return;
    std::unique_lock lock(mutex_);
    all_finished_.wait(lock, finished);
  }

 private:
  struct alignas(64) Range {
    std::atomic<int64_t> next;
    int64_t end;
  };

  const int64_t count_;
  // Dangles once `Wait` returns, but by then nothing is left to claim.
  const std::function<void(int64_t)>& work_;
  const bool more_are_near_;
  std::vector<Range> ranges_;
  std::atomic<int64_t> finished_ = 0;
  std::mutex mutex_;
  std::condition_variable all_finished_;
};

// Where helpers find the latest job.
class ThreadTeam::JobSlot {
 public:
  void Post(std::shared_ptr<Job> job) {
    {
      const std::lock_guard lock(mutex_);
      job_.swap(job);
    }
    ++posted_;
  }

  // The number of helpers that are here or on their way.
  std::atomic<int64_t> present = 0;

  void Serve(size_t thread, std::thread::id caller) {
    // A runner may call its closure on the spot, and then no job can follow.
    const bool may_stay = std::this_thread::get_id() != caller;
    const auto leaving = Clock::now() + kLongestStay;
    for (bool stays = true; stays;) {
      const int64_t seen = posted_;
      const std::shared_ptr<Job> job = Latest();
      job->Help(thread);
      stays = may_stay && job->more_are_near() && Clock::now() < leaving &&
              SpinUntil([&] { return posted_ != seen; });
    }
    --present;
  }

 private:
  std::shared_ptr<Job> Latest() {
    const std::lock_guard lock(mutex_);
    return job_;
  }

  std::mutex mutex_;
  std::shared_ptr<Job> job_;
  std::atomic<int64_t> posted_ = 0;
};

void ThreadTeam::ParallelFor(const Runner& runner, int64_t helpers,
                             int64_t count,
                             const std::function<void(int64_t)>& work,
                             const SideWork* side_work) {
  if (!slot_) slot_ = std::make_shared<JobSlot>();
  const auto job = std::make_shared<Job>(helpers + 1, count, work,
                                         side_work != nullptr || IsBusy());
  slot_->Post(job);
  for (int64_t thread = slot_->present + 1; thread <= helpers; ++thread) {
    ++slot_->present;
    try {
      runner([slot = slot_, thread, caller = std::this_thread::get_id()] {
        slot->Serve(thread, caller);
      });
    } catch (const std::bad_alloc&) {
      // Fewer helpers will do. Those that have started still need `work`.
      --slot_->present;
    }
  }
  while (side_work != nullptr && !job->IsFinished() && (*side_work)()) continue;
  job->Help(0);
  job->Wait();
  last_job_ended_ = Clock::now();
}

bool ThreadTeam::IsBusy() const {
  return Clock::now() < last_job_ended_ + kMoment;
}

}  // namespace tf_sliding
