#include "cc/kernels/stream/open_keys.h"

#include <algorithm>
#include <iterator>
#include <limits>

#include "cc/kernels/shared/values.h"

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

template <typename T>
void AppendBytes(const T& value, std::string* key) {
  key->append(reinterpret_cast<const char*>(&value), sizeof value);
}

// Equal bytes for values that `SameKey` takes for equal.
template <typename T>
void AppendValue(const T& value, std::string* key) {
  if constexpr (std::is_same_v<T, tstring>) {
    AppendBytes(uint64_t{value.size()}, key);
    key->append(value.data(), value.size());
  } else if constexpr (std::is_integral_v<T>) {
    AppendBytes(value, key);
  } else if (value != value) {
    key->append(sizeof value, '\xff');  // One of the NaNs.
  } else {
    AppendBytes<T>(value + T{0}, key);  // Turns -0 into 0.
  }
}

}  // namespace

// Part of the checkpoint format.
void OpenKeys::EncodeKey(const InputChunk& chunk, int64_t row,
                         std::string* key) const {
  key->clear();
  for (int component : plan_.run_fields.keys) {
    const RowTensor& rows = chunk.components()[component];
    const TensorShape& shape = rows.row_shape();
    key->push_back(shape.dims());
    for (int axis = 0; axis < shape.dims(); ++axis)
      AppendBytes(shape.dim_size(axis), key);
    const auto append_as = [&](auto zero) {
      using T = decltype(zero);
      const int64_t count = rows.row_bytes() / sizeof(T);
      for (int64_t i = 0; i < count; ++i)
        AppendValue(rows.values<T>(row)[i], key);
    };
    if (rows.dtype() == tensorflow::DT_STRING) {
      append_as(tstring{});
    } else if (!WithNumberType(rows.dtype(), append_as)) {
      append_as(char{});
    }
  }
}

Status OpenKeys::Extend(Allocator* allocator, InputChunk& chunk, int64_t most) {
  EncodeKey(chunk, chunk.position(), &key_);
  if (const auto found = by_key_.find(key_); found != by_key_.end()) {
    current_ = found->second;
  } else {
    has_lost_windows_ |= is_put_out_.count(key_) > 0;
    if (static_cast<int64_t>(entries_.size()) == plan_.open_keys) {
      PutOutLeastRecent();
      return OkStatus();
    }
    Open(key_);
  }

  most = std::min({most, chunk.remaining(), kMaxKeyRows});
  int64_t count = 1;
  for (; count < most; ++count) {
    EncodeKey(chunk, chunk.position() + count, &next_key_);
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

void OpenKeys::PutOutLeastRecent() {
  EndLeastRecent();
  if (has_lost_windows_) return;
  is_put_out_.insert(put_out_.emplace_back(current_->key));
  if (static_cast<int64_t>(put_out_.size()) > plan_.open_keys) {
    is_put_out_.erase(put_out_.front());
    put_out_.pop_front();
  }
}

void OpenKeys::EndLeastRecent() {
  current_ = entries_.begin();
  if (OpenRun* run = current()) run->End();
}

void OpenKeys::CloseCurrent() {
  by_key_.erase(current_->key);
  entries_.erase(current_);
  current_ = entries_.end();
}

void OpenKeys::MoveWindows(ShuffleBuffer& buffer) {
  const int64_t recent = std::min<int64_t>(buffer.arrived(), entries_.size());
  for (auto entry = std::prev(entries_.end(), recent); entry != entries_.end();
       ++entry) {
    entry->run.MoveWindows(buffer);
  }
}

Status OpenKeys::Save(StateWriter& writer) const {
  int64_t index = 0, current_index = 0;
  for (const Entry& entry : entries_) {
    writer.set_scope(KeyScope(index++));
    if (&entry.run == current()) current_index = index;
    TF_RETURN_IF_ERROR(writer.WriteText(kKeyValueKey, entry.key));
    TF_RETURN_IF_ERROR(entry.run.Save(writer));
  }
  writer.set_scope({});
  TF_RETURN_IF_ERROR(writer.WriteInt(kCurrentKeyKey, current_index));
  return writer.WriteInt(kNumKeysKey, index);
}

Status OpenKeys::Restore(const StateReader& reader) {
  by_key_.clear();
  entries_.clear();
  current_ = entries_.end();
  int64_t count, current_index;
  TF_RETURN_IF_ERROR(reader.ReadInt(kNumKeysKey, 0, plan_.open_keys, &count));
  TF_RETURN_IF_ERROR(reader.ReadInt(kCurrentKeyKey, 0, count, &current_index));
  for (int64_t i = 0; i < count; ++i) {
    const StateReader own = reader.Within(KeyScope(i));
    TF_RETURN_IF_ERROR(own.ReadText(kKeyValueKey, &key_));
    if (by_key_.count(key_) > 0)
      return own.Damaged(kKeyValueKey, "is that of an earlier key");
    Open(key_);
    TF_RETURN_IF_ERROR(current_->run.Restore(own));
  }
  current_ = current_index == 0
                 ? entries_.end()
                 : std::next(entries_.begin(), current_index - 1);
  return OkStatus();
}

}  // namespace tf_sliding
