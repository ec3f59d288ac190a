#include "cc/core/copying/copy_tasks.h"

#include <algorithm>

namespace tf_sliding {

CopyTasks::CopyTasks(CopyTask whole, int64_t row_bytes, int64_t bytes_per_task)
    : whole_(whole), row_bytes_(row_bytes) {
  const Offsets& offsets = whole.offsets;
  // Enough to keep every thread busy.
  constexpr int64_t kMaxParts = 64;
  const int64_t task_rows = (bytes_per_task - 1) / row_bytes + 1;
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
  return (whole_.count + windows_per_task_ - 1) / windows_per_task_ *
         parts_per_window_;
}

CopyTask CopyTasks::operator[](int64_t task) const {
  const int64_t first = task / parts_per_window_ * windows_per_task_;
  const int64_t part = task % parts_per_window_;
  const int64_t rows_before = first * whole_.offsets.size() + PartBegin(part);
  return {parts_.empty() ? whole_.offsets : parts_[part],
          whole_.windows.From(first),
          std::min(windows_per_task_, whole_.count - first),
          whole_.out + rows_before * row_bytes_};
}

}  // namespace tf_sliding
