#include "cc/kernels/stream/open_keys.h"

#include <algorithm>
#include <iterator>
#include <limits>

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

}  // namespace

Status OpenKeys::Extend(Allocator* allocator, InputChunk& chunk, int64_t most) {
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
    fields.EncodeKey(chunk.components(), chunk.position() + count, &next_key_);
    if (next_key_ != key_) break;
  }
  const Status fault = current_->run.Extend(allocator, chunk, count);
  if (!current_->run.ended())
    entries_.splice(entries_.end(), entries_, current_);
  return fault;
}

void OpenKeys::Open(std::string key) {
  // It joins the others only once nothing more can throw.
  Entries opened;
  opened.emplace_back(std::move(key), plan_);
  by_key_.emplace(opened.front().key, opened.begin());
  current_ = opened.begin();
  entries_.splice(entries_.end(), opened);
}

void OpenKeys::WarnIfEvicted(const InputChunk& chunk) {
  if (warned_->load() || !evicted_.Has(HashOfKey(key_)) ||
      plan_.run_fields.Starts(chunk.components(), chunk.position()) ||
      warned_->exchange(true)) {
    return;
  }
  LOG(WARNING)
      << "tf_sliding: more than open_keys=" << plan_.open_keys
      << " keys take turns. One came back after its run was ended to make "
         "room, so the windows across that point are lost. Raise `open_keys`.";
}

void OpenKeys::EndLeastRecent() {
  current_ = entries_.begin();
  if (OpenRun* run = current()) run->End();
}

void OpenKeys::EndAll() {
  is_ending_ = true;
  EndLeastRecent();
}

bool OpenKeys::CloseCurrent() {
  if (current() == nullptr) return false;
  by_key_.erase(current_->key);
  entries_.erase(current_);
  current_ = entries_.end();
  if (is_ending_) EndLeastRecent();
  return true;
}

void OpenKeys::MoveWindows(ShuffleBuffer& buffer) {
  // Only as many keys can have windows as rows have arrived for the buffer.
  const int64_t recent = std::min<int64_t>(buffer.arrived(), entries_.size());
  for (auto entry = std::prev(entries_.end(), recent); entry != entries_.end();
       ++entry) {
    entry->run.MoveWindows(buffer);
  }
}

Status OpenKeys::Save(StateWriter& writer) const {
  // The format has a run with no rows say whether all are ending.
  OpenRun stand_in(plan_);
  if (is_ending_) stand_in.End();
  SLIDE_TRY(stand_in.Save(writer));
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

Status OpenKeys::Restore(const StateReader& reader) {
  OpenRun stand_in(plan_);
  SLIDE_TRY(stand_in.Restore(reader));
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
  if ((is_ending_ = stand_in.ended())) EndLeastRecent();
  return OkStatus();
}

}  // namespace tf_sliding
