#ifndef TF_SLIDING_CC_KERNELS_STREAM_OPEN_KEYS_H_
#define TF_SLIDING_CC_KERNELS_STREAM_OPEN_KEYS_H_

#include <atomic>
#include <list>
#include <string>
#include <string_view>
#include <unordered_map>

#include "cc/core/recent_set.h"
#include "cc/kernels/stream/run_source.h"

namespace tf_sliding {

// The runs of keys that take turns, one for each open key.
class OpenKeys final : public RunSource {
 public:
  // `warned` makes the warning of a key that returns one for each dataset.
  OpenKeys(const StreamPlan& plan, std::atomic<bool>* warned)
      : plan_(plan), warned_(warned) {}
  OpenKeys(const OpenKeys&) = delete;
  OpenKeys& operator=(const OpenKeys&) = delete;

  OpenRun* current() override {
    return current_ == entries_.end() ? nullptr : &current_->run;
  }
  // If the next row's key is one too many, this ends the least recent run, and
  // takes no row.
  Status Extend(Allocator* allocator, InputChunk& chunk, int64_t most) override;
  int64_t RowsLacking(int64_t windows) const override {
    return RunProgress().RowsLacking(plan_.rule, windows);
  }
  void MoveWindows(ShuffleBuffer& buffer) override;
  // The runs end one by one, the least recent first.
  void EndAll() override;
  bool is_ending() const override { return is_ending_; }
  bool CloseCurrent() override;
  void Reopen() override { is_ending_ = false; }
  Status Save(StateWriter& writer) const override;
  Status Restore(const StateReader& reader) override;

 private:
  struct Entry {
    Entry(std::string key, const StreamPlan& plan)
        : key(std::move(key)), run(plan) {}

    const std::string key;
    OpenRun run;
  };
  using Entries = std::list<Entry>;

  void Open(std::string key);
  void WarnIfEvicted(const InputChunk& chunk);
  // Ends the run of the key seen least recently, if any, and makes it current.
  void EndLeastRecent();

  const StreamPlan& plan_;
  std::atomic<bool>* const warned_;
  bool is_ending_ = false;
  Entries entries_;  // The least recently seen first.
  Entries::iterator current_ = entries_.end();
  std::unordered_map<std::string_view, Entries::iterator>
      by_key_;  // Into `entries_`.

  // Only a warning depends on these keys, so no checkpoint holds them.
  RecentSet evicted_;

  std::string key_, next_key_;  // Kept only for their memory.
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_STREAM_OPEN_KEYS_H_
