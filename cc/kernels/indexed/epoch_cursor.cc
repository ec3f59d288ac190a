#include "cc/kernels/indexed/epoch_cursor.h"

#include <algorithm>
#include <utility>

namespace tf_sliding {
namespace {

constexpr char kPositionKey[] = "position";
constexpr char kEndKey[] = "end";

}  // namespace

Status EpochCursor::Start(tensorflow::data::IteratorContext* ctx,
                          const std::string& prefix) {
  const auto providers = ctx->split_providers();
  if (providers.size() > 1) {
    return FailedPrecondition("It takes one split provider, got ",
                              providers.size(), ".");
  }
  if (!providers.empty()) split_provider_ = providers.front();
  epoch_.Start(ctx, prefix);
  remaining_ = {0, 0, split_provider_ ? 0 : size_};
  return OkStatus();
}

Status EpochCursor::Claim(Split* claimed, bool* end_of_sequence) {
  remaining_.epoch = epoch_.Read();
  while (batching_.Count(remaining_.size()) == 0) {
    *end_of_sequence = true;
    if (!split_provider_) return OkStatus();
    Tensor split;
    SLIDE_TRY(split_provider_->GetNext(&split, end_of_sequence));
    if (*end_of_sequence) return OkStatus();
    SLIDE_TRY(remaining_.DecodePositions(split, size_));
  }
  *end_of_sequence = false;
  *claimed = remaining_.TakeFront(batching_.size);
  return OkStatus();
}

Status EpochCursor::Save(StateWriter& writer) const {
  SLIDE_TRY(epoch_.Save(writer));
  SLIDE_TRY(writer.WriteInt(kPositionKey, remaining_.begin));
  SLIDE_TRY(writer.WriteInt(kEndKey, remaining_.end));
  return split_provider_ ? writer.WriteSplits(*split_provider_) : OkStatus();
}

Status EpochCursor::Restore(const StateReader& reader) {
  Split saved;
  SLIDE_TRY(
      reader.ReadInt(kEndKey, split_provider_ ? 0 : size_, size_, &saved.end));
  SLIDE_TRY(reader.ReadInt(kPositionKey, 0, saved.end, &saved.begin));
  if (saved.begin % batching_.size != 0 && saved.begin != size_) {
    return reader.Damaged(kPositionKey, "is ", saved.begin, ", inside a batch");
  }
  remaining_ = saved;
  SLIDE_TRY(epoch_.Restore(reader));
  return split_provider_ ? reader.ReadSplits(*split_provider_) : OkStatus();
}

}  // namespace tf_sliding
