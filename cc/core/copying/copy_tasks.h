#ifndef TF_SLIDING_CC_CORE_COPYING_COPY_TASKS_H_
#define TF_SLIDING_CC_CORE_COPYING_COPY_TASKS_H_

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
            int64_t bytes_per_task = 64 << 10);

  int64_t size() const;
  CopyTask operator[](int64_t task) const;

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
