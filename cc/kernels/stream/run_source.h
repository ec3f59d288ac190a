#ifndef TF_SLIDING_CC_KERNELS_STREAM_RUN_SOURCE_H_
#define TF_SLIDING_CC_KERNELS_STREAM_RUN_SOURCE_H_

#include <atomic>
#include <memory>

#include "cc/kernels/stream/input_chunk.h"
#include "cc/kernels/stream/open_run.h"

namespace tf_sliding {

// Where a stream's runs come from: one after another, or one for each open key.
// Not thread-safe.
class RunSource {
 public:
  explicit RunSource(const StreamPlan& plan) : plan_(plan), run_(plan) {}
  virtual ~RunSource() = default;

  // The run that windows are due from, or null.
  virtual OpenRun* current() = 0;

  // Offers up to `most` rows of `chunk`, which has some, to the run that they
  // belong to. After an error, or if `is_ending()`, `EndAll` must follow.
  virtual Status Extend(Allocator* allocator, InputChunk& chunk,
                        int64_t most) = 0;
  // About the rows that must still arrive for `windows` windows to be ready.
  int64_t RowsLacking(int64_t windows) const {
    return run_.progress().RowsLacking(plan_.rule, windows);
  }
  // Leaves the ready windows of all runs to `buffer`.
  virtual void MoveWindows(ShuffleBuffer& buffer) = 0;

  // Ends every run. No rows are taken until `Reopen`.
  virtual void EndAll() { run_.End(); }
  bool is_ending() const { return run_.ended(); }
  // Lets go of the current run, which has ended and given all its windows.
  // Returns false if nothing is left to do but to `Reopen`.
  virtual bool CloseCurrent() = 0;
  void Reopen() { run_.Reopen(); }

  virtual Status Save(StateWriter& writer) const { return run_.Save(writer); }
  virtual Status Restore(const StateReader& reader) {
    return run_.Restore(reader);
  }

 protected:
  const StreamPlan& plan_;
  // With open keys it has no rows, and only says whether all runs are ending.
  OpenRun run_;
};

// One run at a time, each in the memory of the one before.
std::unique_ptr<RunSource> MakeSingleRun(const StreamPlan& plan);

// The runs of keys that take turns, one for each open key. `warned` makes the
// warning of a key that returns one for each dataset.
std::unique_ptr<RunSource> MakeOpenKeys(const StreamPlan& plan,
                                        std::atomic<bool>* warned);

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_STREAM_RUN_SOURCE_H_
