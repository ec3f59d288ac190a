// How Python reaches a `DirectReader`: an op opens it, and ctypes reads it.

#include <functional>
#include <string>
#include <utility>

#include "cc/kernels/common/values.h"
#include "cc/kernels/indexed/epoch_source.h"
#include "cc/kernels/indexed/indexed_dataset.h"
#include "tensorflow/core/framework/resource_base.h"
#include "tensorflow/core/framework/resource_handle.h"
#include "tensorflow/core/platform/threadpool.h"

namespace tf_sliding {

// Memory of the caller's, for one output. The layout is shared with Python.
struct OutputMemory {
  void* data;
  int64_t bytes;
};

// Hands out the caller's memory, output by output.
class Lender final : public Allocator {
 public:
  void Lend(absl::Span<const OutputMemory> outputs) { rest_ = outputs; }
  std::string Name() override { return "tf_sliding_lender"; }
  void* AllocateRaw(size_t, size_t bytes) override {
    // Nothing is allocated for an output with no values.
    while (!rest_.empty() && rest_.front().bytes == 0) rest_.remove_prefix(1);
    if (rest_.empty() || static_cast<size_t>(rest_.front().bytes) < bytes)
      return nullptr;
    void* data = rest_.front().data;
    rest_.remove_prefix(1);
    return data;
  }
  void DeallocateRaw(void*) override {}

 private:
  absl::Span<const OutputMemory> rest_;
};

// Reads one epoch of a table or of patches into the caller's memory, with no
// tf.data iterator. It has an iterator's order and uses the same reader, but a
// call costs far less than an op. Not thread-safe.
class DirectReader final : public tensorflow::ResourceBase {
 public:
  // `dataset` must come from `MakeIndexedDataset`, and give single windows of
  // numbers. One fetch reads up to `fetch_size` windows, in whole batches.
  DirectReader(const data::DatasetBase& dataset, Batching batching,
               int64_t fetch_size, tensorflow::thread::ThreadPool& threads)
      : dataset_(tsl::core::GetNewRef(&dataset)),
        plan_(PlanOf(dataset)),
        epoch_(*static_cast<const EpochSource&>(dataset).counter()),
        batching_(batching),
        fetch_size_(fetch_size),
        runner_([&threads](std::function<void()> work) {
          threads.Schedule(std::move(work));
        }),
        num_threads_(threads.NumThreads()),
        reader_(plan_.MakeReader({true, fetch_size, false},
                                 std::make_shared<BufferPool>(0))) {}

  Status Start() {
    SLIDE_TRY(plan_.CheckFiles());
    const int64_t size = plan_.order->size();
    epoch_.StartAlone();
    remaining_ = {0, 0,
                  batching_.drop_short ? size - size % batching_.size : size};
    return OkStatus();
  }

  int64_t remaining() const { return remaining_.size(); }

  // Writes the next windows to `outputs`, and sets `count` to their number, or
  // to 0 at the end. A failure loses only the batch that is at fault.
  Status Fetch(const OutputMemory* outputs, int64_t* count) {
    remaining_.epoch = epoch_.Read();
    Split split;
    if (retrying_.size() == 0) {
      split = remaining_.TakeFront(fetch_size_);
      *count = split.size();
      if (*count == 0) return OkStatus();
      const Status status = Read(split, outputs);
      if (status.ok() || absl::IsCancelled(status) || *count <= batching_.size)
        return status;
      retrying_ = split;
    }
    split = retrying_.TakeFront(batching_.size);
    *count = split.size();
    return Read(split, outputs);
  }

  std::string DebugString() const override { return "DirectReader"; }

 private:
  Status Read(Split split, const OutputMemory* outputs) {
    SLIDE_TRY(file_check_.Before(plan_, split));
    lender_.Lend({outputs, dataset_->output_dtypes().size()});
    Status status = CatchOutOfMemory([&] {
      return reader_->Read({&lender_, &runner_, num_threads_}, split,
                           &element_);
    });
    for (size_t i = 0; i < element_.size() && status.ok(); ++i) {
      if (element_[i].NumElements() > 0 &&
          element_[i].data() != outputs[i].data)
        status =
            absl::InternalError("An output was written to the wrong place.");
    }
    element_.clear();
    return status;
  }

  const tensorflow::core::RefCountPtr<const data::DatasetBase> dataset_;
  const IndexedPlan& plan_;
  IteratorEpoch epoch_;
  const Batching batching_;
  const int64_t fetch_size_;
  const Runner runner_;
  const int num_threads_;
  Split remaining_;
  Split retrying_;  // The rest of a fetch that failed.
  EpochFileCheck file_check_;
  Lender lender_;
  const std::unique_ptr<ElementReader> reader_;
  std::vector<Tensor> element_;  // Kept only for its memory.
};

namespace {

// Lanes, which cannot be split, add an output that is not a window's.
Status CheckReadable(const data::DatasetBase& dataset) {
  const std::string& op = dataset.type_string();
  bool fits = (op == "SlideTableDatasetV2" || op == "SlidePatchDataset") &&
              !PlanOf(dataset).batching.adds_axis &&
              PlanOf(dataset).CheckSplittable().ok();
  for (DataType dtype : dataset.output_dtypes()) fits &= IsPlain(dtype);
  return fits ? OkStatus()
              : InvalidArgument(
                    "It reads single windows of numbers from a "
                    "table or from patches, got a ",
                    op, ".");
}

class OpenReaderOp : public tensorflow::OpKernel {
 public:
  using OpKernel::OpKernel;

  void Compute(OpKernelContext* ctx) override {
    const Status status = CatchOutOfMemory([&] { return Open(ctx); });
    OP_REQUIRES_OK(ctx, status);
  }

 private:
  static Status Open(OpKernelContext* ctx) {
    data::DatasetBase* dataset;
    SLIDE_TRY(data::GetDatasetFromVariantTensor(ctx->input(0), &dataset));
    SLIDE_TRY(CheckReadable(*dataset));
    Batching batching{/*adds_axis=*/true};
    int64_t fetch_size = 0;
    SLIDE_TRY(ParseScalarArgument(ctx, "batch_size", &batching.size));
    SLIDE_TRY(ParseScalarArgument(ctx, "fetch_size", &fetch_size));
    SLIDE_TRY(
        ParseScalarArgument(ctx, "drop_short_batch", &batching.drop_short));
    if (batching.size < 1 || fetch_size < 1 || fetch_size % batching.size != 0)
      return InvalidArgument("A fetch of ", fetch_size,
                             " windows is not whole batches of ", batching.size,
                             ".");

    Tensor *owner, *address, *length;
    SLIDE_TRY(ctx->allocate_output(0, {}, &owner));
    SLIDE_TRY(ctx->allocate_output(1, {}, &address));
    SLIDE_TRY(ctx->allocate_output(2, {}, &length));
    auto* reader = new DirectReader(
        *dataset, batching, fetch_size,
        *ctx->device()->tensorflow_cpu_worker_threads()->workers);
    owner->scalar<tensorflow::ResourceHandle>()() =
        tensorflow::ResourceHandle::MakeRefCountingHandle(
            reader, ctx->device()->name());
    address->scalar<uint64_t>()() = reinterpret_cast<uintptr_t>(reader);
    SLIDE_TRY(reader->Start());
    length->scalar<int64_t>()() = reader->remaining();
    return OkStatus();
  }
};

REGISTER_KERNEL_BUILDER(Name("_SlideOpenReader").Device(tensorflow::DEVICE_CPU),
                        OpenReaderOp);

}  // namespace

// One call's arguments. The layout is shared with Python.
struct FetchCall {
  DirectReader* reader;
  const OutputMemory* outputs;
  char message[8192];  // Of the last failure.
};

// Returns the number of windows, or the negated code of a failure.
extern "C" int64_t TfSlidingFetch(FetchCall* call) {
  int64_t count = 0;
  const Status status = CatchOutOfMemory(
      [&] { return call->reader->Fetch(call->outputs, &count); });
  if (status.ok()) return count;
  call->message[status.message().copy(call->message,
                                      sizeof call->message - 1)] = '\0';
  return -static_cast<int64_t>(status.code());
}

}  // namespace tf_sliding
