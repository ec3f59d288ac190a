// `SlideDataset` and `SlideShuffleDataset` as tf.data sees them: the op, its
// dataset and its iterator.

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "cc/core/lineage.h"
#include "cc/core/mutex.h"
#include "cc/kernels/shared/buffer_pool.h"
#include "cc/kernels/shared/checkpoint.h"
#include "cc/kernels/shared/common.h"
#include "cc/kernels/shared/epoch_source.h"
#include "cc/kernels/shared/guarded_iterator.h"
#include "cc/kernels/shared/op_call.h"
#include "cc/kernels/stream/random_access.h"
#include "cc/kernels/stream/stream_plan.h"
#include "cc/kernels/stream/window_stream.h"
#include "tensorflow/core/framework/dataset.h"
#include "tensorflow/core/graph/graph_def_builder.h"

namespace tf_sliding {
namespace {

namespace data = ::tensorflow::data;

// `with_options` has no iterator of its own.
const data::DatasetBase& WithoutOptions(const data::DatasetBase& dataset) {
  std::vector<const data::DatasetBase*> inputs;
  const bool wraps = dataset.type_string() == "OptionsDataset" &&
                     dataset.InputDatasets(&inputs).ok() && inputs.size() == 1;
  return wraps ? WithoutOptions(*inputs[0]) : dataset;
}

// Whether `input` is a source with nothing to tune. The autotuner would time
// each of its rows, which costs more than windowing them. Left out of the
// model, its time counts as ours, and the totals stay the same.
bool IsPlainSource(const data::DatasetBase& input) {
  const std::string& type = WithoutOptions(input).type_string();
  return type == "TensorSliceDataset" || type == "RangeDataset";
}

class SlideDataset : public EpochSource {
 public:
  SlideDataset(tensorflow::OpKernelContext* ctx, const DatasetBase* input,
               OpCall call, StreamPlan plan,
               std::shared_ptr<EpochCounter> epochs)
      : EpochSource(ctx, std::move(epochs)),
        input_(input),
        call_(std::move(call)),
        plan_(std::move(plan)) {
    input_->Ref();
  }
  ~SlideDataset() override { input_->Unref(); }

  const DataTypeVector& output_dtypes() const override {
    return call_.output_dtypes();
  }
  const std::vector<PartialTensorShape>& output_shapes() const override {
    return call_.output_shapes();
  }
  std::string DebugString() const override { return type_string(); }

  int64_t CardinalityInternal(data::CardinalityOptions options) const override {
    return plan_.Cardinality(input_->Cardinality(options));
  }

  Status InputDatasets(std::vector<const DatasetBase*>* inputs) const override {
    inputs->push_back(input_);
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
  Status Get(tensorflow::OpKernelContext* ctx, int64_t index,
             std::vector<Tensor>* element) const override {
    if (plan_.input_elements != InputElements::kRows ||
        !plan_.run_fields.empty() || plan_.shuffle_rows > 0) {
      return FailedPrecondition(
          "Windows over chunks, or with `key`, `time`, `start` or "
          "`shuffle_rows`, can only be "
          "read in order. `from_table` has random access to them.");
    }
    TF_RETURN_IF_ERROR(CheckRandomAccessCompatible(index));
    element->clear();
    return CatchOutOfMemory(
        [&] { return GetStreamElement(ctx, plan_, *input_, index, element); });
  }

 protected:
  Status AsGraphDefInternal(data::SerializationContext* ctx,
                            DatasetGraphDefBuilder* builder,
                            tensorflow::Node** output) const override {
    tensorflow::Node* input;
    TF_RETURN_IF_ERROR(builder->AddInputDataset(ctx, input_, &input));
    std::vector<tensorflow::Node*> epoch_source;
    if (counter())
      TF_RETURN_IF_ERROR(AddEpochSource(ctx, builder, &epoch_source));
    return call_.AddToGraph(this, {{input}, epoch_source}, ctx, builder,
                            output);
  }

  std::unique_ptr<data::IteratorBase> MakeIteratorInternal(
      const std::string& prefix) const override;

 private:
  class Iterator;

  // Null unless the input's rows can be read in place.
  std::shared_ptr<SlicedInput> NewSlicedInput() const {
    const DatasetBase& source = WithoutOptions(*input_);
    if (!SlicedInput::Suits(plan_, source)) return nullptr;
    std::call_once(found_tensors_, [&] {
      // For a rewrite, a dataset hands over its tensors by reference, in order.
      std::vector<std::pair<std::string, Tensor>> fed;
      data::SerializationContext::Params params;
      params.input_list = &fed;
      params.is_graph_rewrite = true;
      data::SerializationContext ctx(params);
      tensorflow::GraphDefBuilder graph;
      tensorflow::Node* node;
      if (!DatasetGraphDefBuilder(&graph)
               .AddInputDataset(&ctx, &source, &node)
               .ok())
        return;
      for (auto& [name, tensor] : fed)
        input_tensors_.push_back(std::move(tensor));
    });
    return SlicedInput::Make(plan_, source, input_tensors_);
  }

  const DatasetBase* const input_;
  const OpCall call_;
  const StreamPlan plan_;
  mutable SharedPool pool_;
  mutable std::once_flag found_tensors_;
  mutable std::vector<Tensor> input_tensors_;
  mutable std::atomic<bool> warned_ = false;
};

class SlideDataset::Iterator : public GuardedIterator<SlideDataset> {
 public:
  explicit Iterator(const Params& params)
      : GuardedIterator(params),
        stream_(dataset()->plan_, dataset()->pool_.Get(output_dtypes().size()),
                dataset()->counter(), &dataset()->warned_) {}

 protected:
  Status Start(IteratorContext* ctx) override SLIDE_REQUIRES(mutex_) {
    if (dataset()->plan_.workers_differ &&
        Lineage::Parse(prefix()).dealt_by_batch) {
      return FailedPrecondition(
          "The input of these windows is shuffled with no seed, so each worker "
          "has an order of its own. "
          "But tf.distribute shards them by data, which needs one order: some "
          "windows would be lost, and others repeated. "
          "Give `list_files`, `shuffle` or `sample_from_datasets` a `seed`, "
          "the same on every worker.");
    }
    std::shared_ptr<SlicedInput> sliced =
        ctx->split_providers().empty() ? dataset()->NewSlicedInput() : nullptr;
    TF_RETURN_IF_ERROR(MakeInput(ctx, sliced));
    // Under `replicate_on_split`, the input's iterator keeps a position of its
    // own, and so would not save ours.
    reads_in_place_ = sliced.use_count() > 1;
    stream_.Start(ctx, prefix(), reads_in_place_ ? sliced : nullptr);
    return OkStatus();
  }

  Status Next(IteratorContext* ctx, std::vector<Tensor>* element) override
      SLIDE_REQUIRES(mutex_) {
    const Status status = ctx->symbolic_checkpoint()
                              ? NextWithInputState(ctx, element)
                              : stream_.Next(ctx, input_.get(), element);
    if (stream_.input_ended()) input_.reset();
    return status;
  }

  // Skipping moves the input's symbolic checkpoint on, so ours must follow.
  Status SkipInternal(data::IteratorContext* ctx, int count,
                      bool* end_of_sequence, int* skipped) override {
    const Status status =
        DatasetIterator::SkipInternal(ctx, count, end_of_sequence, skipped);
    ctx->SaveCheckpoint(this);
    return status;
  }

  std::shared_ptr<data::model::Node> CreateNode(
      data::IteratorContext*, data::model::Node::Args args) const override {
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

  Status SaveState(SerializationContext* ctx,
                   IteratorStateWriter* writer) override
      SLIDE_REQUIRES(mutex_) {
    StateWriter state(writer, prefix());
    TF_RETURN_IF_ERROR(stream_.Save(state));
    return input_ ? SaveInput(ctx, writer, input_) : OkStatus();
  }

  Status RestoreState(IteratorContext* ctx,
                      IteratorStateReader* reader) override
      SLIDE_REQUIRES(mutex_) {
    TF_RETURN_IF_ERROR(stream_.Restore(StateReader(reader, prefix())));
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
    TF_RETURN_IF_ERROR(
        input.MakeIterator(&unmodelled, this, prefix(), &input_));
    ctx->MergeCheckpoint(unmodelled.checkpoint());
    return OkStatus();
  }

  // TensorFlow forgets the symbolic state of a call that fails, here or further
  // down. The next call may pull no row, and would then pair our new state with
  // the input's old one. So each call reports the input's state in full.
  Status NextWithInputState(data::IteratorContext* ctx,
                            std::vector<Tensor>* element)
      SLIDE_REQUIRES(mutex_) {
    data::IteratorContext input_ctx(*ctx);
    const Status status = stream_.Next(&input_ctx, input_.get(), element);
    if (reads_in_place_ && input_) input_ctx.SaveCheckpoint(input_.get());
    if (!input_state_) input_state_.emplace(ctx->id_registry());
    input_state_->Merge(input_ctx.checkpoint());
    ctx->MergeCheckpoint(&*input_state_);
    return status;
  }

  bool reads_in_place_ SLIDE_GUARDED_BY(mutex_) = false;
  std::optional<data::MemoryCheckpoint> input_state_ SLIDE_GUARDED_BY(mutex_);
  WindowStream stream_ SLIDE_GUARDED_BY(mutex_);
  // Null once the input has ended.
  std::unique_ptr<data::IteratorBase> input_ SLIDE_GUARDED_BY(mutex_);
};

std::unique_ptr<data::IteratorBase> SlideDataset::MakeIteratorInternal(
    const std::string& prefix) const {
  return std::make_unique<Iterator>(Iterator::Params{this, prefix + "::Slide"});
}

class SlideDatasetOp : public data::UnaryDatasetOpKernel {
 public:
  explicit SlideDatasetOp(tensorflow::OpKernelConstruction* ctx)
      : UnaryDatasetOpKernel(ctx) {}

 protected:
  using UnaryDatasetOpKernel::MakeDataset;
  void MakeDataset(tensorflow::OpKernelContext* ctx, data::DatasetBase* input,
                   data::DatasetBase** output) override {
    const Status status = CatchOutOfMemory([&] {
      OpCall call;
      TF_RETURN_IF_ERROR(OpCall::Record(ctx, &call));
      StreamPlan plan;
      TF_RETURN_IF_ERROR(
          StreamPlan::Parse(ctx, call, input->output_dtypes(), &plan));
      std::shared_ptr<EpochCounter> epochs;
      if (plan.shuffle_rows > 0)
        TF_RETURN_IF_ERROR(EpochSource::FindCounter(ctx, 0, &epochs));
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
