#include "cc/kernels/table/epoch_cursor.h"

#include <utility>

namespace tf_sliding {
namespace {

constexpr char kEpochKey[] = "epoch";
constexpr char kUpcomingEpochKey[] = "upcoming_epoch";
constexpr char kFirstEpochKey[] = "first_epoch";
constexpr char kPositionKey[] = "position";
constexpr char kEndKey[] = "end";

}  // namespace

Status EpochCursor::Start(tensorflow::data::IteratorContext* ctx,
                          const Lineage& lineage) {
  // Every iterator under one `iter(dataset)` or restore has the same registry.
  pipeline_ = ctx->id_registry();
  const auto providers = ctx->split_providers();
  if (providers.size() > 1) {
    return FailedPrecondition("A table takes one split provider, got ",
                              providers.size(), ".");
  }
  if (!providers.empty()) split_provider_ = providers.front();
  lineage_ = lineage;
  // Each worker of the service makes an iterator for every pass, even for one
  // that ended before it joined. So they all count alike.
  const int64_t epoch = epochs_.Draw(pipeline_, lineage, ctx->is_restoring());
  remaining_ = {epoch, 0, split_provider_ ? 0 : size_};
  return OkStatus();
}

Status EpochCursor::Claim(Split* claimed, bool* end_of_sequence) {
  if (!std::exchange(has_read_, true)) {
    epochs_.MarkRead(pipeline_, remaining_.epoch);
  }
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
  TF_RETURN_IF_ERROR(writer.WriteInt(kEpochKey, remaining_.epoch));
  TF_RETURN_IF_ERROR(writer.WriteInt(kPositionKey, remaining_.begin));
  TF_RETURN_IF_ERROR(writer.WriteInt(kEndKey, remaining_.end));
  const EpochCounter::Count count = epochs_.CountOf(pipeline_);
  TF_RETURN_IF_ERROR(writer.WriteInt(kUpcomingEpochKey, count.upcoming));
  if (lineage_.may_lose_count && count.first) {
    TF_RETURN_IF_ERROR(writer.WriteInt(kFirstEpochKey, *count.first));
  }
  return split_provider_ ? writer.WriteSplits(*split_provider_) : OkStatus();
}

Status EpochCursor::Restore(const StateReader& reader) {
  Split saved;
  EpochCounter::Count count;
  TF_RETURN_IF_ERROR(
      reader.ReadInt(kEpochKey, 0, Split::kMaxEpoch, &saved.epoch));
  TF_RETURN_IF_ERROR(
      reader.ReadInt(kEndKey, split_provider_ ? 0 : size_, size_, &saved.end));
  TF_RETURN_IF_ERROR(reader.ReadInt(kPositionKey, 0, saved.end, &saved.begin));
  TF_RETURN_IF_ERROR(
      reader.ReadInt(kUpcomingEpochKey, 0, Split::kMaxEpoch, &count.upcoming));
  if (reader.Has(kFirstEpochKey)) {
    TF_RETURN_IF_ERROR(reader.ReadInt(kFirstEpochKey, 0, Split::kMaxEpoch,
                                      &count.first.emplace()));
  }
  if (saved.begin % batching_.size != 0 && saved.begin != size_) {
    return reader.Damaged(kPositionKey, "is ", saved.begin, ", inside a batch");
  }
  remaining_ = saved;
  epochs_.Resume(pipeline_, lineage_, count);
  return split_provider_ ? reader.ReadSplits(*split_provider_) : OkStatus();
}

}  // namespace tf_sliding
