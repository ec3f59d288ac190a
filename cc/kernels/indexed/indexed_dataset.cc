#include "cc/kernels/indexed/indexed_dataset.h"

#include <functional>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "cc/kernels/common/guarded_iterator.h"
#include "cc/kernels/indexed/epoch_source.h"

namespace tf_sliding {
namespace {

constexpr int64_t kIndexedFormat = 1;
constexpr char kPartKey[] = "part";
constexpr char kPositionKey[] = "position";
constexpr char kEndKey[] = "end";

// Says why a checkpoint of `saved_part` does not fit `plan`. A part is empty
// for all windows, and also if the checkpoint is too old to name it.
std::string ExplainMismatch(const IndexedPlan& plan,
                            absl::string_view saved_part,
                            absl::string_view saved, absl::string_view wanted) {
  constexpr char kCure[] =
      ". Its position would point to other windows here. Restore it into the "
      "dataset that it was saved from, or start a new iterator";
  const std::string& part = plan.part;
  const std::string whole = absl::StrCat("the whole ", plan.words().noun);
  const bool is_seed = absl::StartsWith(wanted, "seed=");
  const bool is_windows = absl::StartsWith(wanted, "windows=") ||
                          absl::StartsWith(wanted, "digest of ");
  if (saved_part != part && (is_seed || is_windows)) {
    return absl::StrCat(
        "from another part: ",
        saved_part.empty() ? whole + ", or a part that it does not name"
                           : std::string(saved_part),
        ", where this dataset is ", part.empty() ? whole : part, kCure);
  }
  // A part derives its seed, so the user would know neither number.
  if (is_seed && !part.empty()) return absl::StrCat("with another seed", kCure);
  if (!is_windows) return absl::StrCat(OtherArgument(saved, wanted), kCure);
  // The value of a digest would tell the user nothing.
  absl::string_view name = wanted.substr(0, wanted.find('='));
  const bool is_digest =
      absl::StartsWith(saved, name) && absl::ConsumePrefix(&name, "digest of ");
  return absl::StrCat(is_digest
                          ? absl::StrCat("with a difference in its ", name)
                          : OtherArgument(saved, wanted),
                      plan.words().if_other_windows, kCure);
}

class IndexedDataset : public EpochSource {
 public:
  IndexedDataset(OpKernelContext* ctx, OpCall call,
                 std::unique_ptr<const IndexedPlan> plan,
                 std::shared_ptr<EpochCounters> epochs)
      : EpochSource(ctx, std::move(call), std::move(epochs)),
        plan_(std::move(plan)) {}

  const IndexedPlan& plan() const { return *plan_; }

  int64_t CardinalityInternal(data::CardinalityOptions) const override {
    if (plan_->order->is_endless()) return data::kInfiniteCardinality;
    return plan_->batching.Count(plan_->order->size());
  }

  Status InputDatasets(std::vector<const DatasetBase*>*) const override {
    return OkStatus();
  }
  Status CheckExternalState() const override { return OkStatus(); }

  Status MakeSplitProviders(std::vector<std::unique_ptr<data::SplitProvider>>*
                                providers) const override {
    SLIDE_TRY(plan_->CheckSplittable());
    providers->push_back(std::make_unique<WindowSplitProvider>(
        plan_->order->size(), plan_->batching.size));
    return OkStatus();
  }

  using DatasetBase::Get;
  Status Get(OpKernelContext* ctx, int64_t index,
             std::vector<Tensor>* element) const override {
    SLIDE_TRY(CheckRandomAccessCompatible(index));
    element->clear();
    Split rest{counter()->whole.origin(), index * plan_->batching.size,
               plan_->order->size()};
    const Split split = rest.TakeFront(plan_->batching.size);
    return CatchOutOfMemory([&] {
      const auto reader =
          plan_->MakeReader(plan_->batching, std::make_shared<BufferPool>(0));
      SLIDE_TRY(reader->CheckFiles(split));
      return reader->Read({ctx->get_allocator({})}, split, element);
    });
  }

 protected:
  Status AsGraphDefInternal(data::SerializationContext* ctx,
                            DatasetGraphDefBuilder* builder,
                            tensorflow::Node** output) const override {
    if (!ctx->is_graph_rewrite()) SLIDE_TRY(plan_->CheckPortable());
    if (const int64_t bytes = call_.TotalBytes();
        bytes > kMaxStoredBytes && !ctx->is_graph_rewrite()) {
      return InvalidArgument("This ", plan_->words().noun, " takes ", bytes,
                             " bytes, and a graph is limited to 2 GiB. "
                             "It can be read in this process, but neither "
                             "saved nor sent to another. ",
                             plan_->words().if_too_large);
    }
    return AddCall({}, ctx, builder, output);
  }

  std::unique_ptr<data::IteratorBase> MakeIteratorInternal(
      const std::string& prefix) const override;

 private:
  class Iterator;

  // Worked out at the first checkpoint, as most datasets never see one.
  const Tensor& arguments() const {
    std::call_once(described_,
                   [this] { arguments_ = EncodeArguments(plan_->Describe()); });
    return arguments_;
  }

  uint64_t DigestOfWindows() const override {
    std::call_once(digested_, [this] { digest_ = plan_->DigestOfWindows(); });
    return digest_;
  }

  const std::unique_ptr<const IndexedPlan> plan_;
  mutable std::once_flag described_;
  mutable Tensor arguments_;
  mutable std::once_flag digested_;
  mutable uint64_t digest_ = 0;
};

class IndexedDataset::Iterator : public GuardedIterator<IndexedDataset> {
 public:
  Iterator(const IndexedDataset* windows, const std::string& above)
      : GuardedIterator(windows, above, windows->plan_->words().iterator,
                        windows->plan_->batching.as_stock),
        plan_(*dataset()->plan_),
        epoch_(*dataset()->counter()),
        reader_(plan_.MakeReader(plan_.batching, dataset()->Pool())) {}

 protected:
  Status Start(IteratorContext* ctx) override SLIDE_REQUIRES(mutex_) {
    SLIDE_TRY(dataset()->CheckPlace(ctx, prefix(), &in_zip_));
    SLIDE_TRY(plan_.CheckFiles());
    const auto providers = ctx->split_providers();
    if (providers.size() > 1) {
      return FailedPrecondition("It takes one split provider, got ",
                                providers.size(), ".");
    }
    if (!providers.empty()) split_provider_ = providers.front();
    epoch_.Start(ctx, prefix());
    remaining_ = {0, 0, split_provider_ ? 0 : plan_.order->size()};
    return OkStatus();
  }

  Status Next(IteratorContext* ctx, std::vector<Tensor>* element) override
      SLIDE_REQUIRES(mutex_) {
    Split claimed;
    bool ended = false;
    SLIDE_TRY(Claim(&claimed, &ended));
    if (ended) return OkStatus();
    SLIDE_TRY(file_check_.Before(plan_, claimed));
    return reader_->Read(
        {ctx->allocator({}), ctx->runner(), ctx->runner_threadpool_size()},
        claimed, element);
  }

  // Copies nothing, so that a worker's `shard` pays only for its own batches.
  Status SkipInternal(IteratorContext* ctx, int count, bool* end_of_sequence,
                      int* skipped) override {
    SLIDE_TRY(CatchOutOfMemory([&] {
      const Lock lock(mutex_);
      *end_of_sequence = false;
      for (*skipped = 0; *skipped < count; ++*skipped) {
        Split claimed;
        SLIDE_TRY(Claim(&claimed, end_of_sequence));
        if (*end_of_sequence) break;
      }
      return OkStatus();
    }));
    ctx->SaveCheckpoint(this);
    return OkStatus();
  }

  std::shared_ptr<data::model::Node> CreateNode(
      IteratorContext*, data::model::Node::Args args) const override {
    return data::model::MakeSourceNode(std::move(args));
  }

  Status SaveState(data::SerializationContext*,
                   data::IteratorStateWriter* writer) override
      SLIDE_REQUIRES(mutex_) {
    SLIDE_TRY(plan_.CheckPortable());
    StateWriter state(writer, prefix());
    SLIDE_TRY(state.WriteHeader(kIndexedFormat, dataset()->arguments()));
    if (const std::string& part = plan_.part; !part.empty())
      SLIDE_TRY(state.WriteText(kPartKey, part));
    SLIDE_TRY(epoch_.Save(state));
    SLIDE_TRY(state.WriteInt(kPositionKey, remaining_.begin));
    SLIDE_TRY(state.WriteInt(kEndKey, remaining_.end));
    return split_provider_ ? split_provider_->Save(FullName(), writer)
                           : OkStatus();
  }

  Status RestoreState(IteratorContext*,
                      data::IteratorStateReader* reader) override
      SLIDE_REQUIRES(mutex_) {
    SLIDE_TRY(plan_.CheckPortable());
    const StateReader state(reader, prefix());
    std::string part;
    if (state.Has(kPartKey)) SLIDE_TRY(state.ReadText(kPartKey, &part));
    SLIDE_TRY(state.CheckHeader(
        kIndexedFormat, dataset()->arguments(), [&](auto saved, auto wanted) {
          return ExplainMismatch(plan_, part, saved, wanted);
        }));
    const int64_t size = plan_.order->size();
    Split saved;
    SLIDE_TRY(
        state.ReadInt(kEndKey, split_provider_ ? 0 : size, size, &saved.end));
    SLIDE_TRY(state.ReadInt(kPositionKey, 0, saved.end, &saved.begin));
    // An error leaves a stock `batch` at any window.
    const int64_t step = plan_.batching.as_stock ? 1 : plan_.batching.size;
    if (saved.begin % step != 0 && saved.begin != size) {
      return state.Damaged(kPositionKey, "is ", saved.begin,
                           ", inside a batch");
    }
    remaining_ = saved;
    SLIDE_TRY(epoch_.Restore(state));
    return split_provider_ ? split_provider_->Restore(FullName(), reader)
                           : OkStatus();
  }

 private:
  std::function<std::string(std::string)> FullName() const {
    return [this](const std::string& key) { return full_name(key); };
  }

  // Takes the positions of the next element.
  Status Claim(Split* claimed, bool* end_of_sequence) SLIDE_REQUIRES(mutex_) {
    if ((*end_of_sequence = was_dropped_)) return OkStatus();
    remaining_.epoch = epoch_.Read();
    while (plan_.batching.Count(remaining_.size()) == 0) {
      *end_of_sequence = true;
      if (!split_provider_) return OkStatus();
      Tensor split;
      SLIDE_TRY(split_provider_->GetNext(&split, end_of_sequence));
      if (*end_of_sequence) return OkStatus();
      SLIDE_TRY(remaining_.DecodePositions(split, plan_.order->size()));
    }
    *end_of_sequence = false;
    *claimed = remaining_.TakeFront(plan_.batching.size);
    return OkStatus();
  }

  const IndexedPlan& plan_;
  std::shared_ptr<const ZipInput> in_zip_ SLIDE_GUARDED_BY(mutex_);
  EpochFileCheck file_check_ SLIDE_GUARDED_BY(mutex_);
  IteratorEpoch epoch_ SLIDE_GUARDED_BY(mutex_);
  // Null unless the tf.data service deals the windows out.
  std::shared_ptr<data::SplitProvider> split_provider_ SLIDE_GUARDED_BY(mutex_);
  // What is left of the epoch, or of the latest split.
  Split remaining_ SLIDE_GUARDED_BY(mutex_);
  std::unique_ptr<ElementReader> reader_ SLIDE_GUARDED_BY(mutex_);
};

std::unique_ptr<data::IteratorBase> IndexedDataset::MakeIteratorInternal(
    const std::string& prefix) const {
  return std::make_unique<Iterator>(this, prefix);
}

}  // namespace

Status MakeIndexedDataset(OpKernelContext* ctx, OpCall call,
                          std::unique_ptr<const IndexedPlan> plan,
                          data::DatasetBase** dataset) {
  std::shared_ptr<EpochCounters> epochs;
  SLIDE_TRY(EpochSource::FindCounter(ctx, &epochs));
  *dataset = new IndexedDataset(ctx, std::move(call), std::move(plan),
                                std::move(epochs));
  return OkStatus();
}

const IndexedPlan& PlanOf(const data::DatasetBase& dataset) {
  return static_cast<const IndexedDataset&>(dataset).plan();
}

}  // namespace tf_sliding
