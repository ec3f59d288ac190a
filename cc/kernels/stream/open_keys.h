#ifndef TF_SLIDING_CC_KERNELS_STREAM_OPEN_KEYS_H_
#define TF_SLIDING_CC_KERNELS_STREAM_OPEN_KEYS_H_

#include <deque>
#include <list>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>

#include "cc/kernels/stream/input_chunk.h"
#include "cc/kernels/stream/open_run.h"

namespace tf_sliding {

// The runs of keys that take turns, one for each open key. The stream works on
// one at a time, the current one. Not thread-safe.
class OpenKeys {
 public:
  explicit OpenKeys(const StreamPlan& plan) : plan_(plan) {}
  OpenKeys(const OpenKeys&) = delete;
  OpenKeys& operator=(const OpenKeys&) = delete;

  // Null if there is none.
  OpenRun* current() const {
    return current_ == entries_.end() ? nullptr : &current_->run;
  }
  bool empty() const { return entries_.empty(); }

  // Makes current the run of the next row of `chunk`, which has some, and
  // offers it rows. If that key is one too many, it ends the least recent run
  // instead.
  Status Extend(Allocator* allocator, InputChunk& chunk, int64_t most);

  // Ends the run of the key seen least recently, if any, and makes it current.
  void EndLeastRecent();
  void CloseCurrent();

  // Leaves their ready windows to `buffer`. Only as many keys can have any as
  // rows have arrived for it.
  void MoveWindows(ShuffleBuffer& buffer);

  // Whether one of the last `open_keys` keys that were put out has come back.
  bool has_lost_windows() const { return has_lost_windows_; }

  Status Save(StateWriter& writer) const;
  Status Restore(const StateReader& reader);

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
  void PutOutLeastRecent();

  const StreamPlan& plan_;
  Entries entries_;  // The least recently seen first.
  Entries::iterator current_ = entries_.end();
  std::unordered_map<std::string_view, Entries::iterator>
      by_key_;  // Into `entries_`.

  // The keys that were put out last, oldest first. Only a warning depends on
  // them, so no checkpoint holds them.
  std::deque<std::string> put_out_;
  std::unordered_set<std::string_view> is_put_out_;  // Into `put_out_`.
  bool has_lost_windows_ = false;

  std::string key_, next_key_;  // Kept only for their memory.
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_STREAM_OPEN_KEYS_H_
