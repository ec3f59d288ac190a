// `SlideTableDataset` as tf.data sees it: the op, its dataset and its iterator.

#include <algorithm>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "cc/core/epochs.h"
#include "cc/kernels/buffer_pool.h"
#include "cc/kernels/checkpoint.h"
#include "cc/kernels/common.h"
#include "cc/kernels/op_call.h"
#include "cc/kernels/table.h"
#include "cc/kernels/table_splits.h"
#include "tensorflow/core/framework/dataset.h"

namespace tf_sliding {
namespace {

namespace data = ::tensorflow::data;

constexpr char kTableOpName[] = "SlideTableDataset";
constexpr char kEpochSource[] = "epoch_source";
constexpr char kEpochKey[] = "epoch";
constexpr char kUpcomingEpochKey[] = "upcoming_epoch";
constexpr char kPositionKey[] = "position";
constexpr char kEndKey[] = "end";

// A graph is one protocol buffer, which holds less than 2 GiB.
constexpr int64_t kMaxGraphBytes = (int64_t{1} << 31) - (1 << 24);

class SlideTableDataset : public data::DatasetBase {
 public:
  SlideTableDataset(tensorflow::OpKernelContext* ctx, OpCall call, Table table,
                    std::shared_ptr<EpochCounter> epochs)
      : DatasetBase(data::DatasetContext(ctx)),
        call_(std::move(call)),
        table_(std::move(table)),
        epochs_(std::move(epochs)) {}

  const std::shared_ptr<EpochCounter>& epochs() const { return epochs_; }

  const DataTypeVector& output_dtypes() const override {
    return call_.output_dtypes();
  }
  const std::vector<PartialTensorShape>& output_shapes() const override {
    return call_.output_shapes();
  }
  std::string DebugString() const override { return kTableOpName; }

  int64_t CardinalityInternal(data::CardinalityOptions) const override {
    return table_.batching().Count(table_.num_windows());
  }

  Status InputDatasets(std::vector<const DatasetBase*>*) const override {
    return OkStatus();
  }
  Status CheckExternalState() const override { return OkStatus(); }

  Status MakeSplitProviders(std::vector<std::unique_ptr<data::SplitProvider>>*
                                providers) const override {
    providers->push_back(std::make_unique<TableSplitProvider>(
        table_.num_windows(), table_.batching().size));
    return OkStatus();
  }

  using DatasetBase::Get;
  Status Get(tensorflow::OpKernelContext* ctx, int64_t index,
             std::vector<Tensor>* element) const override {
    TF_RETURN_IF_ERROR(CheckRandomAccessCompatible(index));
    element->clear();
    const int64_t size = table_.batching().size;
    const int64_t position = index * size;
    return TableReader(table_, std::make_shared<BufferPool>(0))
        .Read({ctx->get_allocator({})}, /*epoch=*/0, position,
              std::min(size, table_.num_windows() - position), element);
  }

 protected:
  Status AsGraphDefInternal(data::SerializationContext* ctx,
                            DatasetGraphDefBuilder* builder,
                            tensorflow::Node** output) const override {
    std::vector<tensorflow::Node*> epoch_source;
    if (ctx->is_graph_rewrite()) {
      // Each pipeline is rewritten before it runs. Its copy of this dataset
      // must go on counting our epochs, or `ds.take(n)` would never reshuffle.
      Tensor self(tensorflow::DT_VARIANT, {});
      Ref();
      TF_RETURN_IF_ERROR(data::StoreDatasetInVariantTensor(
          const_cast<SlideTableDataset*>(this), &self));
      TF_RETURN_IF_ERROR(
          AddFedInput(self, ctx, builder, &epoch_source.emplace_back()));
    } else if (const int64_t bytes = call_.TotalBytes();
               bytes > kMaxGraphBytes) {
      return InvalidArgument("This table takes ", bytes,
                             " bytes, and a graph is limited to 2 GiB. "
                             "It can be read in this process, but neither "
                             "saved nor sent to another.");
    }
    return call_.AddToGraph(this, epoch_source, ctx, builder, output);
  }

  std::unique_ptr<data::IteratorBase> MakeIteratorInternal(
      const std::string& prefix) const override;

 private:
  class Iterator;

  // Worked out at the first checkpoint, as most tables never see one.
  const Tensor& arguments() const {
    std::call_once(described_,
                   [this] { arguments_ = EncodeArguments(table_.Describe()); });
    return arguments_;
  }

  const OpCall call_;
  const Table table_;
  const std::shared_ptr<EpochCounter> epochs_;
  mutable SharedPool pool_;
  mutable std::once_flag described_;
  mutable Tensor arguments_;
};

class SlideTableDataset::Iterator
    : public data::DatasetIterator<SlideTableDataset> {
 public:
  explicit Iterator(const Params& params)
      : DatasetIterator(params),
        table_(dataset()->table_),
        epochs_(*dataset()->epochs_),
        reader_(table_, dataset()->pool_.Get(output_dtypes().size())) {}

  bool SymbolicCheckpointCompatible() const override { return true; }

  Status Initialize(data::IteratorContext* ctx) override {
    const std::lock_guard lock(mutex_);
    // Every iterator under one `iter(dataset)` or restore has the same
    // registry.
    pipeline_ = ctx->id_registry();
    const auto providers = ctx->split_providers();
    if (providers.size() > 1) {
      return FailedPrecondition("A table takes one split provider, got ",
                                providers.size(), ".");
    }
    if (providers.empty()) {
      remaining_ = {epochs_.Draw(pipeline_), 0, table_.num_windows()};
    } else {
      split_provider_ = providers.front();
    }
    return OkStatus();
  }

 protected:
  Status GetNextInternal(data::IteratorContext* ctx,
                         std::vector<Tensor>* element,
                         bool* end_of_sequence) override {
    const std::lock_guard lock(mutex_);
    element->clear();
    Split claimed;
    TF_RETURN_IF_ERROR(Claim(&claimed, end_of_sequence));
    if (*end_of_sequence) return OkStatus();
    return reader_.Read(
        {ctx->allocator({}), ctx->runner(), ctx->runner_threadpool_size()},
        claimed.epoch, claimed.begin, claimed.end - claimed.begin, element);
  }

  // Copies nothing, so that a worker's `shard` pays only for its own batches.
  Status SkipInternal(data::IteratorContext* ctx, int count,
                      bool* end_of_sequence, int* skipped) override {
    {
      const std::lock_guard lock(mutex_);
      *end_of_sequence = false;
      for (*skipped = 0; *skipped < count; ++*skipped) {
        Split claimed;
        TF_RETURN_IF_ERROR(Claim(&claimed, end_of_sequence));
        if (*end_of_sequence) break;
      }
    }
    ctx->SaveCheckpoint(this);
    return OkStatus();
  }

  std::shared_ptr<data::model::Node> CreateNode(
      data::IteratorContext*, data::model::Node::Args args) const override {
    return data::model::MakeSourceNode(std::move(args));
  }

  Status SaveInternal(data::SerializationContext*,
                      data::IteratorStateWriter* writer) override {
    const std::lock_guard lock(mutex_);
    StateWriter state(writer, prefix());
    TF_RETURN_IF_ERROR(state.WriteHeader(dataset()->arguments()));
    TF_RETURN_IF_ERROR(state.WriteInt(kEpochKey, remaining_.epoch));
    TF_RETURN_IF_ERROR(state.WriteInt(kPositionKey, remaining_.begin));
    TF_RETURN_IF_ERROR(state.WriteInt(kEndKey, remaining_.end));
    TF_RETURN_IF_ERROR(
        state.WriteInt(kUpcomingEpochKey, epochs_.Upcoming(pipeline_)));
    if (!split_provider_) return OkStatus();
    return split_provider_->Save(
        [this](std::string key) { return full_name(key); }, writer);
  }

  Status RestoreInternal(data::IteratorContext*,
                         data::IteratorStateReader* reader) override {
    const std::lock_guard lock(mutex_);
    const StateReader state(reader, prefix());
    const int64_t windows = table_.num_windows();
    Split saved;
    int64_t upcoming;
    TF_RETURN_IF_ERROR(state.CheckHeader(dataset()->arguments()));
    TF_RETURN_IF_ERROR(
        state.ReadInt(kEpochKey, 0, Split::kMaxEpoch, &saved.epoch));
    TF_RETURN_IF_ERROR(state.ReadInt(kEndKey, split_provider_ ? 0 : windows,
                                     windows, &saved.end));
    TF_RETURN_IF_ERROR(state.ReadInt(kPositionKey, 0, saved.end, &saved.begin));
    TF_RETURN_IF_ERROR(
        state.ReadInt(kUpcomingEpochKey, 0, Split::kMaxEpoch, &upcoming));
    if (saved.begin % table_.batching().size != 0 && saved.begin != windows) {
      return state.Damaged(kPositionKey, "is ", saved.begin,
                           ", inside a batch");
    }
    remaining_ = saved;
    epochs_.Resume(pipeline_, upcoming);
    if (!split_provider_) return OkStatus();
    return split_provider_->Restore(
        [this](std::string key) { return full_name(key); }, reader);
  }

 private:
  // Takes the next element's windows.
  Status Claim(Split* claimed, bool* end_of_sequence)
      TF_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    if (!std::exchange(has_read_, true)) epochs_.MarkRead(remaining_.epoch);
    const Batching& batching = table_.batching();
    while (batching.Count(remaining_.end - remaining_.begin) == 0) {
      *end_of_sequence = true;
      if (!split_provider_) return OkStatus();
      Tensor split;
      TF_RETURN_IF_ERROR(split_provider_->GetNext(&split, end_of_sequence));
      if (*end_of_sequence) return OkStatus();
      Split decoded;
      TF_RETURN_IF_ERROR(Split::Decode(split, table_.num_windows(), &decoded));
      remaining_ = decoded;
    }
    *end_of_sequence = false;
    const int64_t count =
        std::min(batching.size, remaining_.end - remaining_.begin);
    *claimed = {remaining_.epoch, remaining_.begin, remaining_.begin + count};
    remaining_.begin += count;
    return OkStatus();
  }

  const Table& table_;
  EpochCounter& epochs_;
  std::mutex mutex_;
  TableReader reader_ TF_GUARDED_BY(mutex_);
  EpochCounter::Pipeline pipeline_ TF_GUARDED_BY(mutex_);
  // Null unless the tf.data service deals the windows out.
  std::shared_ptr<data::SplitProvider> split_provider_ TF_GUARDED_BY(mutex_);
  // What is left of the epoch, or of the latest split.
  Split remaining_ TF_GUARDED_BY(mutex_);
  bool has_read_ TF_GUARDED_BY(mutex_) = false;
};

std::unique_ptr<data::IteratorBase> SlideTableDataset::MakeIteratorInternal(
    const std::string& prefix) const {
  return std::make_unique<Iterator>(
      Iterator::Params{this, prefix + "::SlideTable"});
}

Status FindEpochCounter(tensorflow::OpKernelContext* ctx,
                        std::shared_ptr<EpochCounter>* epochs) {
  tensorflow::OpInputList sources;
  TF_RETURN_IF_ERROR(ctx->input_list(kEpochSource, &sources));
  if (sources.size() == 0) {
    *epochs = std::make_shared<EpochCounter>();
    return OkStatus();
  }
  data::DatasetBase* source;
  TF_RETURN_IF_ERROR(data::GetDatasetFromVariantTensor(sources[0], &source));
  if (sources.size() > 1 || source->type_string() != kTableOpName) {
    return InvalidArgument(kEpochSource, " must be one ", kTableOpName,
                           ", got ", sources.size(), " of type ",
                           source->type_string(), ".");
  }
  *epochs = static_cast<SlideTableDataset*>(source)->epochs();
  return OkStatus();
}

class SlideTableDatasetOp : public data::DatasetOpKernel {
 public:
  explicit SlideTableDatasetOp(tensorflow::OpKernelConstruction* ctx)
      : DatasetOpKernel(ctx) {}

 protected:
  void MakeDataset(tensorflow::OpKernelContext* ctx,
                   data::DatasetBase** output) override {
    OpCall call;
    OP_REQUIRES_OK(ctx, OpCall::Record(ctx, kEpochSource, &call));
    Table table;
    OP_REQUIRES_OK(ctx, Table::Parse(ctx, call, &table));
    std::shared_ptr<EpochCounter> epochs;
    OP_REQUIRES_OK(ctx, FindEpochCounter(ctx, &epochs));
    *output = new SlideTableDataset(ctx, std::move(call), std::move(table),
                                    std::move(epochs));
  }
};

REGISTER_KERNEL_BUILDER(Name(kTableOpName).Device(tensorflow::DEVICE_CPU),
                        SlideTableDatasetOp);

}  // namespace
}  // namespace tf_sliding
