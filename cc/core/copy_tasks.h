#ifndef TF_SLIDING_CC_CORE_COPY_TASKS_H_
#define TF_SLIDING_CC_CORE_COPY_TASKS_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "cc/core/copy.h"
#include "cc/core/gather.h"
#include "cc/core/offsets.h"
#include "cc/core/parallel.h"
#include "cc/core/window.h"

namespace tf_sliding {

// A large copy, cut into tasks that between them write each byte once. A task
// is several small windows, or some rows of a large one.
//
// Only the constructor allocates. So running out of memory is an exception on
// the caller's thread, and a task fails only for a row that is not held.
class CopyTasks {
 public:
  static constexpr int64_t kBytesPerTask = 64 << 10;

  // The arguments are those of `Gather`, and must outlive this object.
  CopyTasks(const Offsets& offsets, WindowList windows, int64_t count,
            const GatherSource& source, CopyBytes copy, std::byte* out,
            int64_t bytes_per_task = kBytesPerTask);

  int64_t size() const;

  // Each returns false if a row is not in the source.
  bool Run(int64_t task) const;
  bool RunAll(const Runner& runner, int64_t threads, Crew* crew = nullptr,
              const Errand* errand = nullptr) const;

 private:
  // The position among the offsets at which a part of a window begins.
  int64_t PartBegin(int64_t part) const {
    return part * offsets_.size() / parts_per_window_;
  }

  const Offsets& offsets_;
  const WindowList windows_;
  const int64_t count_;
  const GatherSource& source_;
  const CopyBytes copy_;
  std::byte* const out_;
  // At least one of these two is 1.
  int64_t windows_per_task_;
  int64_t parts_per_window_;
  std::vector<Offsets> parts_;  // Empty if windows stay whole.
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_CORE_COPY_TASKS_H_
