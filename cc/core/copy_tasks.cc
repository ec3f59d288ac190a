#include "cc/core/copy_tasks.h"

#include <algorithm>
#include <atomic>

namespace tf_sliding {

CopyTasks::CopyTasks(const Offsets& offsets, WindowList windows, int64_t count,
                     const GatherSource& source, CopyBytes copy, std::byte* out,
                     int64_t bytes_per_task)
    : offsets_(offsets),
      windows_(windows),
      count_(count),
      source_(source),
      copy_(copy),
      out_(out) {
  // Enough to keep every thread busy.
  constexpr int64_t kMaxParts = 64;
  const int64_t task_rows = (bytes_per_task - 1) / source.row_bytes + 1;
  windows_per_task_ = std::max<int64_t>(task_rows / offsets.size(), 1);
  parts_per_window_ =
      std::clamp<int64_t>(offsets.size() / task_rows, 1, kMaxParts);
  if (parts_per_window_ == 1) return;
  for (int64_t i = 0; i < parts_per_window_; ++i) {
    parts_.push_back(
        offsets.Slice(PartBegin(i), PartBegin(i + 1) - PartBegin(i)));
  }
}

int64_t CopyTasks::size() const {
  return (count_ + windows_per_task_ - 1) / windows_per_task_ *
         parts_per_window_;
}

bool CopyTasks::Run(int64_t task) const {
  const int64_t first = task / parts_per_window_ * windows_per_task_;
  const int64_t part = task % parts_per_window_;
  const int64_t rows_before = first * offsets_.size() + PartBegin(part);
  return Gather(parts_.empty() ? offsets_ : parts_[part], windows_.From(first),
                std::min(windows_per_task_, count_ - first), source_, copy_,
                out_ + rows_before * source_.row_bytes);
}

bool CopyTasks::RunAll(const Runner& runner, int64_t threads, Crew* crew,
                       const Errand* errand) const {
  std::atomic<bool> complete = true;
  ShareWork(
      runner, threads - 1, size(),
      [&](int64_t task) {
        if (!Run(task)) complete = false;
      },
      crew, errand);
  return complete;
}

}  // namespace tf_sliding
