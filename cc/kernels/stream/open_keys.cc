#include <algorithm>
#include <iterator>
#include <list>
#include <string>
#include <string_view>
#include <unordered_map>

#include "cc/core/recent_set.h"
#include "cc/kernels/stream/run_source.h"
#include "tensorflow/core/platform/logging.h"

namespace tf_sliding {
namespace {

constexpr char kNumKeysKey[] = "keys.count";
constexpr char kCurrentKeyKey[] = "keys.current";
constexpr char kKeyValueKey[] = "value";

// Rows of one key are found this many at a time. A run that ends among them
// makes the rest be looked at again.
constexpr int64_t kMaxKeyRows = 64;

std::string KeyScope(int64_t index) {
  return absl::StrCat("key[", index, "].");
}

class OpenKeys final : public RunSource {
 public:
  OpenKeys(const StreamPlan& plan, std::atomic<bool>* warned)
      : RunSource(plan), warned_(warned) {}

  OpenRun* current() override {
    return current_ == entries_.end() ? nullptr : &current_->run;
  }
  // If the next row's key is one too many, this ends the least recent run, and
  // takes no row.
  Status Extend(Allocator* allocator, InputChunk& chunk,
                int64_t most) override {
    const RunFields& fields = plan_.run_fields;
    fields.EncodeKey(chunk.components(), chunk.position(), &key_);
    if (const auto found = by_key_.find(key_); found != by_key_.end()) {
      current_ = found->second;
    } else {
      WarnIfEvicted(chunk);
      if (static_cast<int64_t>(entries_.size()) == plan_.open_keys) {
        evicted_.Add(HashOfKey(entries_.front().key));
        EndLeastRecent();
        return OkStatus();
      }
      Open(key_);
    }

    most = std::min({most, chunk.remaining(), kMaxKeyRows});
    int64_t count = 1;
    for (; count < most; ++count) {
      fields.EncodeKey(chunk.components(), chunk.position() + count,
                       &next_key_);
      if (next_key_ != key_) break;
    }
    const Status fault = current_->run.Extend(allocator, chunk, count);
    if (!current_->run.ended())
      entries_.splice(entries_.end(), entries_, current_);
    return fault;
  }

  void MoveWindows(ShuffleBuffer& buffer) override {
    // Only as many keys can have windows as rows have arrived for the buffer.
    const int64_t recent = std::min<int64_t>(buffer.arrived(), entries_.size());
    for (auto entry = std::prev(entries_.end(), recent);
         entry != entries_.end(); ++entry) {
      entry->run.MoveWindows(buffer);
    }
  }

  // The runs end one by one, the least recent first.
  void EndAll() override {
    RunSource::EndAll();
    EndLeastRecent();
  }

  bool CloseCurrent() override {
    if (current() == nullptr) return false;
    by_key_.erase(current_->key);
    entries_.erase(current_);
    current_ = entries_.end();
    if (is_ending()) EndLeastRecent();
    return true;
  }

  Status Save(StateWriter& writer) const override {
    SLIDE_TRY(RunSource::Save(writer));
    int64_t index = 0, current_index = 0;
    for (const Entry& entry : entries_) {
      writer.set_scope(KeyScope(index++));
      if (current_ != entries_.end() && &entry == &*current_)
        current_index = index;
      SLIDE_TRY(writer.WriteText(kKeyValueKey, entry.key));
      SLIDE_TRY(entry.run.Save(writer));
    }
    writer.set_scope({});
    SLIDE_TRY(writer.WriteInt(kCurrentKeyKey, current_index));
    return writer.WriteInt(kNumKeysKey, index);
  }

  Status Restore(const StateReader& reader) override {
    SLIDE_TRY(RunSource::Restore(reader));
    by_key_.clear();
    entries_.clear();
    current_ = entries_.end();
    int64_t count = 0, current_index = 0;
    SLIDE_TRY(reader.ReadInt(kNumKeysKey, 0, plan_.open_keys, &count));
    SLIDE_TRY(reader.ReadInt(kCurrentKeyKey, 0, count, &current_index));
    for (int64_t i = 0; i < count; ++i) {
      const StateReader own = reader.Within(KeyScope(i));
      SLIDE_TRY(own.ReadText(kKeyValueKey, &key_));
      if (by_key_.count(key_) > 0)
        return own.Damaged(kKeyValueKey, "is that of an earlier key");
      Open(key_);
      SLIDE_TRY(current_->run.Restore(own));
    }
    current_ = current_index == 0
                   ? entries_.end()
                   : std::next(entries_.begin(), current_index - 1);
    // The input may be gone, so no run may go on.
    if (is_ending()) EndLeastRecent();
    return OkStatus();
  }

 private:
  struct Entry {
    Entry(std::string key, const StreamPlan& plan)
        : key(std::move(key)), run(plan) {}

    const std::string key;
    OpenRun run;
  };
  using Entries = std::list<Entry>;

  void Open(std::string key) {
    // It joins the others only once nothing more can throw.
    Entries opened;
    opened.emplace_back(std::move(key), plan_);
    by_key_.emplace(opened.front().key, opened.begin());
    current_ = opened.begin();
    entries_.splice(entries_.end(), opened);
  }

  void WarnIfEvicted(const InputChunk& chunk) {
    if (warned_->load() || !evicted_.Has(HashOfKey(key_)) ||
        plan_.run_fields.Starts(chunk.components(), chunk.position()) ||
        warned_->exchange(true)) {
      return;
    }
    LOG(WARNING)
        << "tf_sliding: more than open_keys=" << plan_.open_keys
        << " keys take turns. One came back after its run was ended to make "
           "room, so the windows across that point are lost. Raise "
           "`open_keys`.";
  }

  // Ends the run of the key seen least recently, if any, and makes it current.
  void EndLeastRecent() {
    current_ = entries_.begin();
    if (OpenRun* run = current()) run->End();
  }

  std::atomic<bool>* const warned_;
  Entries entries_;  // The least recently seen first.
  Entries::iterator current_ = entries_.end();
  std::unordered_map<std::string_view, Entries::iterator> by_key_;

  // Only a warning depends on these keys, so no checkpoint holds them.
  RecentSet evicted_;

  std::string key_, next_key_;  // Kept only for their memory.
};

}  // namespace

std::unique_ptr<RunSource> MakeOpenKeys(const StreamPlan& plan,
                                        std::atomic<bool>* warned) {
  return std::make_unique<OpenKeys>(plan, warned);
}

}  // namespace tf_sliding
