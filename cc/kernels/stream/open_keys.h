#ifndef TF_SLIDING_CC_KERNELS_STREAM_OPEN_KEYS_H_
#define TF_SLIDING_CC_KERNELS_STREAM_OPEN_KEYS_H_

#include <deque>
#include <list>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>

#include "cc/kernels/stream/run_source.h"

namespace tf_sliding {

// The runs of keys that take turns, one for each open key.
class OpenKeys final : public RunSource {
 public:
  OpenKeys(const StreamPlan& plan, RunNotices& notices)
      : plan_(plan), notices_(notices) {}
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
  void EndAll(bool input_ended) override;
  bool is_ending() const override { return is_ending_; }
  bool CloseCurrent(bool input_ended) override;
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

  void EncodeKey(const InputChunk& chunk, int64_t row, std::string* key) const;
  void Open(std::string key);
  void EvictLeastRecent();
  // Ends the run of the key seen least recently, if any, and makes it current.
  void EndLeastRecent();

  const StreamPlan& plan_;
  RunNotices& notices_;
  bool is_ending_ = false;
  Entries entries_;  // The least recently seen first.
  Entries::iterator current_ = entries_.end();
  std::unordered_map<std::string_view, Entries::iterator>
      by_key_;  // Into `entries_`.

  // The keys that were evicted last, oldest first. Only a warning depends on
  // them, so no checkpoint holds them.
  std::deque<std::string> evicted_;
  std::unordered_set<std::string_view> is_evicted_;  // Into `evicted_`.
  bool has_lost_windows_ = false;

  std::string key_, next_key_;  // Kept only for their memory.
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_STREAM_OPEN_KEYS_H_
