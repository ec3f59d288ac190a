#include "cc/kernels/order/epoch_source.h"

#include <utility>

#include "cc/kernels/unpublished/iterator_prefix.h"

namespace tf_sliding {
namespace {

constexpr char kEpochSource[] = "epoch_source";
constexpr char kEpochKey[] = "epoch";
constexpr char kUpcomingEpochKey[] = "upcoming_epoch";
constexpr char kFirstEpochKey[] = "first_epoch";

// Far beyond any real count, and safe to add to.
constexpr int64_t kMaxEpoch = int64_t{1} << 62;

}  // namespace

Status EpochSource::FindCounter(tensorflow::OpKernelContext* ctx,
                                int64_t first_epoch,
                                std::shared_ptr<EpochCounter>* counter) {
  tensorflow::OpInputList sources;
  SLIDE_TRY(ctx->input_list(kEpochSource, &sources));
  if (sources.size() == 0) {
    *counter = std::make_shared<EpochCounter>(first_epoch);
    return OkStatus();
  }
  DatasetBase* source;
  SLIDE_TRY(tensorflow::data::GetDatasetFromVariantTensor(sources[0], &source));
  const std::string& op = ctx->op_kernel().type_string();
  if (sources.size() > 1 || source->type_string() != op) {
    return InvalidArgument(kEpochSource, " must be one ", op, ", got ",
                           sources.size(), " of type ", source->type_string(),
                           ".");
  }
  *counter = static_cast<EpochSource*>(source)->counter_;
  return OkStatus();
}

// Each pipeline is rewritten before it runs. Its copy of this dataset must go
// on counting our epochs, or `ds.take(n)` would never reshuffle.
Status EpochSource::AddEpochSource(
    tensorflow::data::SerializationContext* ctx,
    DatasetGraphDefBuilder* builder,
    std::vector<tensorflow::Node*>* nodes) const {
  if (!ctx->is_graph_rewrite()) return OkStatus();
  Tensor self(tensorflow::DT_VARIANT, {});
  Ref();
  SLIDE_TRY(tensorflow::data::StoreDatasetInVariantTensor(
      const_cast<EpochSource*>(this), &self));
  return AddFedInput(self, ctx, builder, &nodes->emplace_back());
}

void IteratorEpoch::Start(tensorflow::data::IteratorContext* ctx,
                          const std::string& prefix) {
  // Every iterator under one `iter(dataset)` or restore has the same registry.
  pipeline_ = ctx->id_registry();
  path_ = ParseIteratorPrefix(prefix);
  // Each worker of the service makes an iterator for every pass, even for one
  // that ended before it joined. So they all count alike.
  epoch_ = counter_.Draw(pipeline_, path_, ctx->is_restoring());
}

int64_t IteratorEpoch::Read() {
  if (!std::exchange(has_read_, true)) counter_.MarkRead(pipeline_, epoch_);
  return epoch_;
}

Status IteratorEpoch::Save(StateWriter& writer) const {
  SLIDE_TRY(writer.WriteInt(kEpochKey, epoch_));
  const EpochCounter::Count count = counter_.CountOf(pipeline_);
  if (path_.may_lose_count && count.first) {
    SLIDE_TRY(writer.WriteInt(kFirstEpochKey, *count.first));
  }
  return writer.WriteInt(kUpcomingEpochKey, count.upcoming);
}

Status IteratorEpoch::Restore(const StateReader& reader) {
  EpochCounter::Count count;
  SLIDE_TRY(reader.ReadInt(kEpochKey, 0, kMaxEpoch, &epoch_));
  SLIDE_TRY(reader.ReadInt(kUpcomingEpochKey, 0, kMaxEpoch, &count.upcoming));
  if (reader.Has(kFirstEpochKey)) {
    SLIDE_TRY(
        reader.ReadInt(kFirstEpochKey, 0, kMaxEpoch, &count.first.emplace()));
  }
  counter_.Resume(pipeline_, path_, count);
  return OkStatus();
}

}  // namespace tf_sliding
