#include "cc/kernels/table/epoch_cursor.h"

#include <utility>

namespace tf_sliding {
namespace {

constexpr char kPositionKey[] = "position";
constexpr char kEndKey[] = "end";

}  // namespace

Status EpochCursor::Start(tensorflow::data::IteratorContext* ctx,
                          const Lineage& lineage) {
  const auto providers = ctx->split_providers();
  if (providers.size() > 1) {
    return FailedPrecondition("A table takes one split provider, got ",
                              providers.size(), ".");
  }
  if (!providers.empty()) split_provider_ = providers.front();
  epoch_.Start(ctx, lineage);
  remaining_ = {0, 0, split_provider_ ? 0 : size_};
  return OkStatus();
}

Status EpochCursor::Claim(Split* claimed, bool* end_of_sequence) {
  remaining_.epoch = epoch_.Read();
  while (batching_.Count(remaining_.size()) == 0) {
    *end_of_sequence = true;
    if (!split_provider_) return OkStatus();
    Tensor split;
    TF_RETURN_IF_ERROR(split_provider_->GetNext(&split, end_of_sequence));
    if (*end_of_sequence) return OkStatus();
    TF_RETURN_IF_ERROR(remaining_.DecodePositions(split, size_));
  }
  *end_of_sequence = false;
  *claimed = remaining_.TakeFront(batching_.size);
  return OkStatus();
}

Status EpochCursor::Save(StateWriter& writer) const {
  TF_RETURN_IF_ERROR(epoch_.Save(writer));
  TF_RETURN_IF_ERROR(writer.WriteInt(kPositionKey, remaining_.begin));
  TF_RETURN_IF_ERROR(writer.WriteInt(kEndKey, remaining_.end));
  return split_provider_ ? writer.WriteSplits(*split_provider_) : OkStatus();
}

Status EpochCursor::Restore(const StateReader& reader) {
  Split saved;
  TF_RETURN_IF_ERROR(
      reader.ReadInt(kEndKey, split_provider_ ? 0 : size_, size_, &saved.end));
  TF_RETURN_IF_ERROR(reader.ReadInt(kPositionKey, 0, saved.end, &saved.begin));
  if (saved.begin % batching_.size != 0 && saved.begin != size_) {
    return reader.Damaged(kPositionKey, "is ", saved.begin, ", inside a batch");
  }
  remaining_ = saved;
  TF_RETURN_IF_ERROR(epoch_.Restore(reader));
  return split_provider_ ? reader.ReadSplits(*split_provider_) : OkStatus();
}

}  // namespace tf_sliding
