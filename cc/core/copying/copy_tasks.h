#ifndef TF_SLIDING_CC_CORE_COPYING_COPY_TASKS_H_
#define TF_SLIDING_CC_CORE_COPYING_COPY_TASKS_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "cc/core/geometry/offsets.h"
#include "cc/core/geometry/window.h"

namespace tf_sliding {

// The rows that some windows read at some offsets, and where they go.
struct CopyTask {
  const Offsets& offsets;
  WindowList windows;
  int64_t count;
  std::byte* out;
};

// A large copy, cut into tasks that between them write each byte once. A task
// is several small windows, or some rows of a large one. Only the constructor
// allocates.
class CopyTasks {
 public:
  // What `whole` refers to must outlive this object.
  CopyTasks(CopyTask whole, int64_t row_bytes,
            int64_t bytes_per_task = 64 << 10)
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

  int64_t size() const {
    return (whole_.count + windows_per_task_ - 1) / windows_per_task_ *
           parts_per_window_;
  }

  CopyTask operator[](int64_t task) const {
    const int64_t first = task / parts_per_window_ * windows_per_task_;
    const int64_t part = task % parts_per_window_;
    const int64_t rows_before = first * whole_.offsets.size() + PartBegin(part);
    return {parts_.empty() ? whole_.offsets : parts_[part],
            whole_.windows.From(first),
            std::min(windows_per_task_, whole_.count - first),
            whole_.out + rows_before * row_bytes_};
  }

 private:
  // The position among the offsets at which a part of a window begins.
  int64_t PartBegin(int64_t part) const {
    return part * whole_.offsets.size() / parts_per_window_;
  }

  const CopyTask whole_;
  const int64_t row_bytes_;
  // At least one of these two is 1.
  int64_t windows_per_task_;
  int64_t parts_per_window_;
  std::vector<Offsets> parts_;  // Empty if windows stay whole.
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_CORE_COPYING_COPY_TASKS_H_
