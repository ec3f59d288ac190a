#ifndef TF_SLIDING_CC_KERNELS_INDEXED_EPOCH_SOURCE_H_
#define TF_SLIDING_CC_KERNELS_INDEXED_EPOCH_SOURCE_H_

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "cc/core/orders/epoch_checks.h"
#include "cc/core/orders/epochs.h"
#include "cc/core/orders/iterator_path.h"
#include "cc/kernels/common/checkpoint.h"
#include "cc/kernels/common/op_call.h"
#include "cc/kernels/element/buffer_pool.h"
#include "cc/kernels/unpublished/iterator_prefix.h"

namespace tf_sliding {

// The base of our datasets. It counts their epochs. The count is shared,
// through the op's input `epoch_source`, with its batches and with the copies
// that rewrites make.
class EpochSource : public data::DatasetBase {
 public:
  const DataTypeVector& output_dtypes() const final {
    return call_.output_dtypes();
  }
  const std::vector<PartialTensorShape>& output_shapes() const final {
    return call_.output_shapes();
  }
  std::string DebugString() const final { return type_string(); }

  // Null for an op that has no epochs.
  EpochCounters* counter() const { return counter_.get(); }

  // The counter of the op's `epoch_source`, or else a new one.
  static Status FindCounter(OpKernelContext* ctx,
                            std::shared_ptr<EpochCounters>* counter) {
    tensorflow::OpInputList sources;
    SLIDE_TRY(ctx->input_list(kEpochSource, &sources));
    if (sources.size() == 0) {
      int64_t first = 0;
      SLIDE_TRY(GetCount(ctx, "first_epoch", EpochCounter::kFirstDerived / 2,
                         &first));
      *counter = std::make_shared<EpochCounters>(
          first, AttrOrZero<int64_t>(ctx, "earlier_orders"));
      return OkStatus();
    }
    DatasetBase* source;
    SLIDE_TRY(data::GetDatasetFromVariantTensor(sources[0], &source));
    const std::string& op = ctx->op_kernel().type_string();
    if (sources.size() > 1 || source->type_string() != op) {
      return InvalidArgument(kEpochSource, " must be one ", op, ", got ",
                             sources.size(), " of type ", source->type_string(),
                             ".");
    }
    *counter = static_cast<EpochSource*>(source)->counter_;
    return OkStatus();
  }

  // Fails if an iterator with this prefix would give wrong windows. Otherwise
  // it must keep `in_zip`.
  Status CheckPlace(IteratorContext* ctx, const std::string& prefix,
                    std::shared_ptr<const ZipInput>* in_zip) const {
    if (checks_process_ && counter_->process != getpid()) {
      return FailedPrecondition(
          "These windows were made before this process was forked, so each "
          "such process would read the same ones, in one order. For a "
          "DataLoader, pass `num_workers=0`. Otherwise make the windows in "
          "each process, and give each a `part`.");
    }
    IteratorPath path = ParseIteratorPrefix(prefix);
    if (const auto refusal = checks_.Refusal(path, IsServed(ctx)))
      return FailedPrecondition(*refusal);
    if (!checks_.reorders || path.zips.empty()) return OkStatus();
    std::string order =
        table_id_.empty() ? absl::StrCat(reinterpret_cast<uintptr_t>(counter()))
                          : absl::StrCat(table_id_, " ", DigestOfWindows());
    *in_zip = ZipInput::Admit(
        {ctx->id_registry(), std::move(path), std::move(order)});
    return *in_zip ? OkStatus() : FailedPrecondition(ZipInput::kRefusal);
  }

 protected:
  EpochSource(OpKernelContext* ctx, OpCall call,
              std::shared_ptr<EpochCounters> counter)
      : DatasetBase(data::DatasetContext(ctx)),
        call_(std::move(call)),
        counter_(std::move(counter)),
        table_id_(AttrOrZero<std::string>(ctx, kTableId)),
        checks_process_(AttrOrZero<bool>(ctx, "check_process")) {
    checks_.reorders = AttrOrZero<bool>(ctx, "check_epochs");
    checks_.redraws = AttrOrZero<int64_t>(ctx, "draws") > 0 ||
                      AttrOrZero<int64_t>(ctx, "every") > 1;
    checks_.unbatched = AttrOrZero<bool>(ctx, "check_batch") &&
                        !AttrOrZero<bool>(ctx, "batched");
    checks_.global_seed = AttrOrZero<std::string>(ctx, "global_seed");
  }

  // Tells apart the choices of windows from one table.
  virtual uint64_t DigestOfWindows() const { return 0; }

  // Carries over from one repetition to the next, and is freed with the last
  // iterator and element that use it.
  std::shared_ptr<BufferPool> Pool() const {
    // Two to alternate with a consumer, and one for an epoch's short last
    // batch.
    const size_t spare = 3 * output_dtypes().size();
    const Lock lock(mutex_);
    std::shared_ptr<BufferPool> pool = pool_.lock();
    if (pool == nullptr) pool_ = pool = std::make_shared<BufferPool>(spare);
    return pool;
  }

  // Repeats the op's call in a graph. `inputs` are the nodes of the datasets
  // that come before its `epoch_source`.
  Status AddCall(std::vector<std::vector<tensorflow::Node*>> inputs,
                 data::SerializationContext* ctx,
                 DatasetGraphDefBuilder* builder,
                 tensorflow::Node** output) const {
    auto& epoch_source = inputs.emplace_back();
    // Each pipeline is rewritten before it runs. Its copy of this dataset must
    // go on counting our epochs, or `ds.take(n)` would never reshuffle.
    if (counter_ && ctx->is_graph_rewrite()) {
      Tensor self(tensorflow::DT_VARIANT, {});
      Ref();
      SLIDE_TRY(data::StoreDatasetInVariantTensor(
          const_cast<EpochSource*>(this), &self));
      SLIDE_TRY(AddFedInput(self, ctx, builder, &epoch_source.emplace_back()));
    }
    return call_.AddToGraph(this, inputs, ctx, builder, output);
  }

  const OpCall call_;

 private:
  static constexpr char kEpochSource[] = "epoch_source";

  // Only dynamic sharding has splits. But under any policy, a worker runs its
  // dataset outside a session, and so with no configuration and no collectives.
  static bool IsServed(IteratorContext* ctx) {
    return !ctx->split_providers().empty() ||
           (ctx->flr() && !ctx->flr()->config_proto() &&
            !ctx->collective_executor());
  }

  const std::shared_ptr<EpochCounters> counter_;
  EpochChecks checks_;
  const std::string table_id_;
  const bool checks_process_;
  mutable Mutex mutex_;
  mutable std::weak_ptr<BufferPool> pool_ SLIDE_GUARDED_BY(mutex_);
};

// The epoch of one iterator, and its pipeline's count. Not thread-safe.
class IteratorEpoch {
 public:
  explicit IteratorEpoch(EpochCounters& counters) : counters_(counters) {}

  void Start(IteratorContext* ctx, const std::string& prefix) {
    // Every iterator under one `iter(dataset)` or restore has the same
    // registry.
    pipeline_ = ctx->id_registry();
    path_ = ParseIteratorPrefix(prefix);
    // Each worker of the service makes an iterator for every pass, even for one
    // that ended before it joined. So they all count alike.
    ticket_ = counter().Draw(pipeline_, path_, ctx->is_restoring());
    is_symbolic_ = ctx->symbolic_checkpoint();
  }

  // For a reader that is a pipeline by itself.
  void StartAlone() {
    pipeline_ = std::make_shared<int>();
    ticket_ = counter().Draw(pipeline_, path_, /*restoring=*/false);
  }

  // Returns the epoch, which later pipelines will now not repeat.
  int64_t Read() {
    if (!std::exchange(has_read_, true))
      ticket_ = {counter().Read(pipeline_, path_, ticket_)};
    return ticket_.number;
  }

  Status Save(StateWriter& writer) const {
    // A pipeline must go on as it was saved. But TensorFlow saves a symbolic
    // checkpoint of every new iterator, even of one that is never read.
    if (!is_symbolic_) counter().Begin(pipeline_, path_);
    const auto [epoch, count] = counter().Peek(pipeline_, ticket_);
    SLIDE_TRY(writer.WriteInt(kEpochKey, epoch));
    if (path_.may_lose_count && count.first) {
      SLIDE_TRY(writer.WriteInt(kFirstEpochKey, *count.first));
    }
    return writer.WriteInt(kUpcomingEpochKey, count.upcoming);
  }

  Status Restore(const StateReader& reader) {
    EpochCounter::Count count;
    ticket_ = {};
    SLIDE_TRY(reader.ReadInt(kEpochKey, 0, kMaxEpoch, &ticket_.number));
    SLIDE_TRY(reader.ReadInt(kUpcomingEpochKey, 0, kMaxEpoch, &count.upcoming));
    if (reader.Has(kFirstEpochKey)) {
      SLIDE_TRY(
          reader.ReadInt(kFirstEpochKey, 0, kMaxEpoch, &count.first.emplace()));
    }
    counter().Resume(pipeline_, path_, count);
    return OkStatus();
  }

 private:
  static constexpr char kEpochKey[] = "epoch";
  static constexpr char kUpcomingEpochKey[] = "upcoming_epoch";
  static constexpr char kFirstEpochKey[] = "first_epoch";

  // Far beyond any real count, and safe to add to.
  static constexpr int64_t kMaxEpoch = int64_t{1} << 62;

  EpochCounter& counter() const { return counters_.For(path_); }

  EpochCounters& counters_;
  EpochCounter::Pipeline pipeline_;
  IteratorPath path_;
  EpochCounter::Ticket ticket_;
  bool is_symbolic_ = false;
  bool has_read_ = false;
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_INDEXED_EPOCH_SOURCE_H_
