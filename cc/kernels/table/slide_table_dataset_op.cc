// `SlideTableDataset` as tf.data sees it: the op, its dataset and its iterator.

#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "cc/core/epochs.h"
#include "cc/core/mutex.h"
#include "cc/kernels/shared/buffer_pool.h"
#include "cc/kernels/shared/checkpoint.h"
#include "cc/kernels/shared/common.h"
#include "cc/kernels/shared/epoch_source.h"
#include "cc/kernels/shared/op_call.h"
#include "cc/kernels/table/epoch_cursor.h"
#include "cc/kernels/table/splits.h"
#include "cc/kernels/table/table_plan.h"
#include "cc/kernels/table/table_reader.h"
#include "tensorflow/core/framework/dataset.h"

namespace tf_sliding {
namespace {

namespace data = ::tensorflow::data;

constexpr char kTableOpName[] = "SlideTableDataset";
constexpr int64_t kTableFormat = 1;
constexpr char kOtherWindows[] =
    ". A position means nothing among other windows. If the table and the call "
    "are the same, an earlier release misread its gaps, keys or missing "
    "values, as docs/formats.md lists. Start a new iterator";

class SlideTableDataset : public EpochSource {
 public:
  SlideTableDataset(tensorflow::OpKernelContext* ctx, OpCall call,
                    TablePlan plan, std::shared_ptr<EpochCounter> epochs)
      : EpochSource(ctx, std::move(epochs)),
        call_(std::move(call)),
        plan_(std::move(plan)) {}

  const DataTypeVector& output_dtypes() const override {
    return call_.output_dtypes();
  }
  const std::vector<PartialTensorShape>& output_shapes() const override {
    return call_.output_shapes();
  }
  std::string DebugString() const override { return kTableOpName; }

  int64_t CardinalityInternal(data::CardinalityOptions) const override {
    return plan_.batching.Count(plan_.order->size());
  }

  Status InputDatasets(std::vector<const DatasetBase*>*) const override {
    return OkStatus();
  }
  Status CheckExternalState() const override { return OkStatus(); }

  Status MakeSplitProviders(std::vector<std::unique_ptr<data::SplitProvider>>*
                                providers) const override {
    providers->push_back(std::make_unique<TableSplitProvider>(
        plan_.order->size(), plan_.batching.size));
    return OkStatus();
  }

  using DatasetBase::Get;
  Status Get(tensorflow::OpKernelContext* ctx, int64_t index,
             std::vector<Tensor>* element) const override {
    TF_RETURN_IF_ERROR(CheckRandomAccessCompatible(index));
    element->clear();
    Split rest{plan_.first_epoch, index * plan_.batching.size,
               plan_.order->size()};
    return TableReader(plan_, std::make_shared<BufferPool>(0))
        .Read({ctx->get_allocator({})}, rest.TakeFront(plan_.batching.size),
              element);
  }

 protected:
  Status AsGraphDefInternal(data::SerializationContext* ctx,
                            DatasetGraphDefBuilder* builder,
                            tensorflow::Node** output) const override {
    std::vector<tensorflow::Node*> epoch_source;
    TF_RETURN_IF_ERROR(AddEpochSource(ctx, builder, &epoch_source));
    if (const int64_t bytes = call_.TotalBytes();
        bytes > kMaxStoredBytes && !ctx->is_graph_rewrite()) {
      return InvalidArgument("This table takes ", bytes,
                             " bytes, and a graph is limited to 2 GiB. "
                             "It can be read in this process, but neither "
                             "saved nor sent to another. With from_files, the "
                             "rows stay out of the graph.");
    }
    return call_.AddToGraph(this, {epoch_source}, ctx, builder, output);
  }

  std::unique_ptr<data::IteratorBase> MakeIteratorInternal(
      const std::string& prefix) const override;

 private:
  class Iterator;

  // Worked out at the first checkpoint, as most tables never see one.
  const Tensor& arguments() const {
    std::call_once(described_,
                   [this] { arguments_ = EncodeArguments(plan_.Describe()); });
    return arguments_;
  }

  const OpCall call_;
  const TablePlan plan_;
  mutable SharedPool pool_;
  mutable std::once_flag described_;
  mutable Tensor arguments_;
};

class SlideTableDataset::Iterator
    : public data::DatasetIterator<SlideTableDataset> {
 public:
  explicit Iterator(const Params& params)
      : DatasetIterator(params),
        cursor_(dataset()->plan_.order->size(), dataset()->plan_.batching,
                *dataset()->counter()),
        reader_(dataset()->plan_,
                dataset()->pool_.Get(output_dtypes().size())) {}

  bool SymbolicCheckpointCompatible() const override { return true; }

  Status Initialize(data::IteratorContext* ctx) override {
    const Lock lock(mutex_);
    TF_RETURN_IF_ERROR(dataset()->plan_.rows->CheckWhole());
    return cursor_.Start(ctx, Lineage::Parse(prefix()));
  }

 protected:
  Status GetNextInternal(data::IteratorContext* ctx,
                         std::vector<Tensor>* element,
                         bool* end_of_sequence) override {
    const Lock lock(mutex_);
    element->clear();
    Split claimed;
    TF_RETURN_IF_ERROR(cursor_.Claim(&claimed, end_of_sequence));
    if (*end_of_sequence) return OkStatus();
    return reader_.Read(
        {ctx->allocator({}), ctx->runner(), ctx->runner_threadpool_size()},
        claimed, element);
  }

  // Copies nothing, so that a worker's `shard` pays only for its own batches.
  Status SkipInternal(data::IteratorContext* ctx, int count,
                      bool* end_of_sequence, int* skipped) override {
    {
      const Lock lock(mutex_);
      *end_of_sequence = false;
      for (*skipped = 0; *skipped < count; ++*skipped) {
        Split claimed;
        TF_RETURN_IF_ERROR(cursor_.Claim(&claimed, end_of_sequence));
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
    const Lock lock(mutex_);
    StateWriter state(writer, prefix());
    TF_RETURN_IF_ERROR(state.WriteHeader(kTableFormat, dataset()->arguments()));
    return cursor_.Save(state);
  }

  Status RestoreInternal(data::IteratorContext*,
                         data::IteratorStateReader* reader) override {
    const Lock lock(mutex_);
    const StateReader state(reader, prefix());
    TF_RETURN_IF_ERROR(
        state.CheckHeader(kTableFormat, dataset()->arguments(), kOtherWindows));
    return cursor_.Restore(state);
  }

 private:
  Mutex mutex_;
  EpochCursor cursor_ SLIDE_GUARDED_BY(mutex_);
  TableReader reader_ SLIDE_GUARDED_BY(mutex_);
};

std::unique_ptr<data::IteratorBase> SlideTableDataset::MakeIteratorInternal(
    const std::string& prefix) const {
  return std::make_unique<Iterator>(
      Iterator::Params{this, prefix + "::SlideTable"});
}

class SlideTableDatasetOp : public data::DatasetOpKernel {
 public:
  explicit SlideTableDatasetOp(tensorflow::OpKernelConstruction* ctx)
      : DatasetOpKernel(ctx) {}

 protected:
  void MakeDataset(tensorflow::OpKernelContext* ctx,
                   data::DatasetBase** output) override {
    OpCall call;
    OP_REQUIRES_OK(ctx, OpCall::Record(ctx, &call));
    TablePlan plan;
    OP_REQUIRES_OK(ctx, CatchOutOfMemory([&] {
                     return TablePlan::Parse(ctx, call, &plan);
                   }));
    std::shared_ptr<EpochCounter> epochs;
    OP_REQUIRES_OK(ctx,
                   EpochSource::FindCounter(ctx, plan.first_epoch, &epochs));
    *output = new SlideTableDataset(ctx, std::move(call), std::move(plan),
                                    std::move(epochs));
  }
};

REGISTER_KERNEL_BUILDER(Name(kTableOpName).Device(tensorflow::DEVICE_CPU),
                        SlideTableDatasetOp);

}  // namespace
}  // namespace tf_sliding
