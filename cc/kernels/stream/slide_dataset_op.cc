// `SlideDataset` and `SlideShuffleDataset` as tf.data sees them: the op, its
// dataset and its iterator.

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "cc/core/mutex.h"
#include "cc/kernels/common/checkpoint.h"
#include "cc/kernels/common/guarded_iterator.h"
#include "cc/kernels/common/op_call.h"
#include "cc/kernels/indexed/epoch_source.h"
#include "cc/kernels/stream/stream_plan.h"
#include "cc/kernels/stream/window_stream.h"
#include "cc/kernels/unpublished/iterator_prefix.h"

namespace tf_sliding {
namespace {

class SlideDataset : public EpochSource {
 public:
  SlideDataset(OpKernelContext* ctx, const DatasetBase* input, OpCall call,
               StreamPlan plan, std::shared_ptr<EpochCounters> epochs)
      : EpochSource(ctx, std::move(call), std::move(epochs)),
        input_(tsl::core::GetNewRef(input)),
        plan_(std::move(plan)) {}

  int64_t CardinalityInternal(data::CardinalityOptions options) const override {
    return plan_.Cardinality(input_->Cardinality(options));
  }

  Status InputDatasets(std::vector<const DatasetBase*>* inputs) const override {
    inputs->push_back(input_.get());
    return OkStatus();
  }
  Status CheckExternalState() const override {
    return input_->CheckExternalState();
  }

  // The default would deal the input's rows out to the workers. Chunks that are
  // runs are no safer: they may have been batched from such rows.
  Status MakeSplitProviders(
      std::vector<std::unique_ptr<data::SplitProvider>>*) const override {
    return FailedPrecondition(
        "Sliding windows over a stream cannot be sharded dynamically: its rows "
        "would be dealt out to the workers, and windows would join rows that "
        "are not neighbours. Either slide inside `interleave` or `flat_map`, "
        "so that whole files or series are dealt out, or use `from_table`.");
  }

  // `RandomIndexingCompatible` is left refusing: under an index mapper, a
  // `take` or `repeat` upstream silently loses windows.
  using DatasetBase::Get;
  Status Get(OpKernelContext* ctx, int64_t index,
             std::vector<Tensor>* element) const override {
    if (plan_.input_elements != InputElements::kRows ||
        !plan_.run_fields.empty() || plan_.shuffle_rows > 0) {
      return FailedPrecondition(
          "Windows over chunks, or with `key`, `time`, `start` or "
          "`shuffle_rows`, can only be read in order. `from_table` has random "
          "access to them.");
    }
    SLIDE_TRY(CheckRandomAccessCompatible(index));
    element->clear();
    return CatchOutOfMemory(
        [&] { return plan_.GetElement(ctx, *input_, index, element); });
  }

 protected:
  Status AsGraphDefInternal(data::SerializationContext* ctx,
                            DatasetGraphDefBuilder* builder,
                            tensorflow::Node** output) const override {
    tensorflow::Node* input;
    SLIDE_TRY(builder->AddInputDataset(ctx, input_.get(), &input));
    return AddCall({{input}}, ctx, builder, output);
  }

  std::unique_ptr<data::IteratorBase> MakeIteratorInternal(
      const std::string& prefix) const override;

 private:
  class Iterator;

  // Null unless the input's rows can be read in place.
  std::shared_ptr<SlicedInput> NewSlicedInput() const {
    if (plan_.input_elements != InputElements::kRows) return nullptr;
    std::call_once(looked_for_tensors_,
                   [&] { input_tensors_ = FindSlicedTensors(*input_); });
    // Rows that would fail must do so one by one.
    return !input_tensors_.empty() && plan_.AcceptsAll(input_tensors_)
               ? std::make_shared<SlicedInput>(input_tensors_)
               : nullptr;
  }

  const tensorflow::core::RefCountPtr<const DatasetBase> input_;
  const StreamPlan plan_;
  mutable std::once_flag looked_for_tensors_;
  mutable std::vector<RowTensor> input_tensors_;
  mutable std::atomic<bool> warned_ = false;
};

class SlideDataset::Iterator : public GuardedIterator<SlideDataset> {
 public:
  Iterator(const SlideDataset* windows, const std::string& above)
      : GuardedIterator(windows, above, "Slide",
                        windows->plan_.batching.as_stock),
        stream_(dataset()->plan_, dataset()->Pool(), dataset()->counter(),
                &dataset()->warned_) {}

 protected:
  Status Start(IteratorContext* ctx) override SLIDE_REQUIRES(mutex_) {
    if (dataset()->plan_.workers_differ &&
        ParseIteratorPrefix(prefix()).dealt_by_batch) {
      return FailedPrecondition(
          "The input of these windows is shuffled with no seed, so each worker "
          "has an order of its own. But tf.distribute shards them by data, "
          "which needs one order: some "
          "windows would be lost, and others repeated. Give `list_files`, "
          "`shuffle` or `sample_from_datasets` a `seed`, "
          "the same on every worker.");
    }
    SLIDE_TRY(dataset()->CheckPlace(ctx, prefix(), &in_zip_));
    std::shared_ptr<SlicedInput> sliced =
        ctx->split_providers().empty() ? dataset()->NewSlicedInput() : nullptr;
    SLIDE_TRY(MakeInput(ctx, sliced));
    // Under `replicate_on_split`, the input's iterator keeps a position of its
    // own, and so would not save ours.
    reads_in_place_ = sliced.use_count() > 1;
    stream_.Start(ctx, prefix(), input_.get(),
                  reads_in_place_ ? sliced : nullptr);
    return OkStatus();
  }

  Status Next(IteratorContext* ctx, std::vector<Tensor>* element) override
      SLIDE_REQUIRES(mutex_) {
    const Status status = ctx->symbolic_checkpoint()
                              ? NextWithInputState(ctx, element)
                              : stream_.Next(ctx, element);
    if (stream_.input_ended()) input_.reset();
    return status;
  }

  // Skipping moves the input's symbolic checkpoint on, so ours must follow.
  Status SkipInternal(IteratorContext* ctx, int count, bool* end_of_sequence,
                      int* skipped) override {
    const Status status =
        DatasetIterator::SkipInternal(ctx, count, end_of_sequence, skipped);
    ctx->SaveCheckpoint(this);
    return status;
  }

  std::shared_ptr<data::model::Node> CreateNode(
      IteratorContext*, data::model::Node::Args args) const override {
    if (IsPlainSource(*dataset()->input_)) {
      return data::model::MakeSourceNode(std::move(args));
    }
    const StreamPlan& plan = dataset()->plan_;
    if (plan.input_elements != InputElements::kRows ||
        plan.run_fields.CanSplit()) {
      return data::model::MakeUnknownRatioNode(std::move(args));
    }
    return data::model::MakeKnownRatioNode(
        std::move(args),
        static_cast<double>(plan.rule.shift) * plan.batching.size);
  }

  Status SaveState(data::SerializationContext* ctx,
                   data::IteratorStateWriter* writer) override
      SLIDE_REQUIRES(mutex_) {
    StateWriter state(writer, prefix());
    SLIDE_TRY(stream_.Save(state));
    return input_ ? SaveInput(ctx, writer, input_) : OkStatus();
  }

  Status RestoreState(IteratorContext* ctx,
                      data::IteratorStateReader* reader) override
      SLIDE_REQUIRES(mutex_) {
    SLIDE_TRY(stream_.Restore(StateReader(reader, prefix())));
    if (stream_.input_ended()) input_.reset();
    return input_ ? RestoreInput(ctx, reader, input_) : OkStatus();
  }

 private:
  Status MakeInput(IteratorContext* ctx,
                   const std::shared_ptr<SlicedInput>& sliced)
      SLIDE_REQUIRES(mutex_) {
    const DatasetBase& input = *dataset()->input_;
    if (!IsPlainSource(input)) {
      return input.MakeIterator(ctx, this, prefix(), &input_);
    }
    IteratorContext::Params params(ctx);
    params.model = nullptr;
    if (sliced) params.split_providers = {sliced};
    IteratorContext unmodelled(std::move(params));
    SLIDE_TRY(input.MakeIterator(&unmodelled, this, prefix(), &input_));
    ctx->MergeCheckpoint(unmodelled.checkpoint());
    return OkStatus();
  }

  // TensorFlow forgets the symbolic state of a call that fails, here or further
  // down. The next call may pull no row, and would then pair our new state with
  // the input's old one. So each call reports the input's state in full.
  Status NextWithInputState(IteratorContext* ctx, std::vector<Tensor>* element)
      SLIDE_REQUIRES(mutex_) {
    IteratorContext input_ctx(*ctx);
    const Status status = stream_.Next(&input_ctx, element);
    if (reads_in_place_ && input_) input_ctx.SaveCheckpoint(input_.get());
    if (!input_state_) input_state_.emplace(ctx->id_registry());
    input_state_->Merge(input_ctx.checkpoint());
    ctx->MergeCheckpoint(&*input_state_);
    return status;
  }

  std::shared_ptr<const ZipInput> in_zip_ SLIDE_GUARDED_BY(mutex_);
  bool reads_in_place_ SLIDE_GUARDED_BY(mutex_) = false;
  std::optional<data::MemoryCheckpoint> input_state_ SLIDE_GUARDED_BY(mutex_);
  WindowStream stream_ SLIDE_GUARDED_BY(mutex_);
  // Null once the input has ended.
  std::unique_ptr<data::IteratorBase> input_ SLIDE_GUARDED_BY(mutex_);
};

std::unique_ptr<data::IteratorBase> SlideDataset::MakeIteratorInternal(
    const std::string& prefix) const {
  return std::make_unique<Iterator>(this, prefix);
}

class SlideDatasetOp : public data::UnaryDatasetOpKernel {
 public:
  using UnaryDatasetOpKernel::UnaryDatasetOpKernel;

 protected:
  using UnaryDatasetOpKernel::MakeDataset;
  void MakeDataset(OpKernelContext* ctx, data::DatasetBase* input,
                   data::DatasetBase** output) override {
    const Status status = CatchOutOfMemory([&] {
      OpCall call;
      SLIDE_TRY(OpCall::Record(ctx, &call));
      StreamPlan plan;
      SLIDE_TRY(StreamPlan::Parse(ctx, call, input->output_dtypes(), &plan));
      std::shared_ptr<EpochCounters> epochs;
      if (plan.shuffle_rows > 0)
        SLIDE_TRY(EpochSource::FindCounter(ctx, &epochs));
      *output = new SlideDataset(ctx, input, std::move(call), std::move(plan),
                                 std::move(epochs));
      return OkStatus();
    });
    OP_REQUIRES_OK(ctx, status);
  }
};

REGISTER_KERNEL_BUILDER(Name("SlideDataset").Device(tensorflow::DEVICE_CPU),
                        SlideDatasetOp);
REGISTER_KERNEL_BUILDER(
    Name(StreamPlan::kShuffleOp).Device(tensorflow::DEVICE_CPU),
    SlideDatasetOp);

}  // namespace
}  // namespace tf_sliding
