// How Python reaches a `DirectReader`: an op opens it, and ctypes reads it.

#include <cstdint>
#include <string>

#include "cc/kernels/common/values.h"
#include "cc/kernels/indexed/direct_reader.h"
#include "tensorflow/core/framework/op_kernel.h"
#include "tensorflow/core/framework/resource_handle.h"

namespace tf_sliding {
namespace {

// Lanes, which cannot be split, add an output that is not a window's.
Status CheckReadable(const tensorflow::data::DatasetBase& dataset) {
  const std::string& op = dataset.type_string();
  bool fits = (op == "SlideTableDatasetV2" || op == "SlidePatchDataset") &&
              !PartsOf(dataset).plan.batching.adds_axis &&
              PartsOf(dataset).plan.CheckSplittable().ok();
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

  void Compute(tensorflow::OpKernelContext* ctx) override {
    const Status status = CatchOutOfMemory([&] { return Open(ctx); });
    OP_REQUIRES_OK(ctx, status);
  }

 private:
  static Status Open(tensorflow::OpKernelContext* ctx) {
    using ::tensorflow::data::ParseScalarArgument;
    tensorflow::data::DatasetBase* dataset;
    SLIDE_TRY(
        tensorflow::data::GetDatasetFromVariantTensor(ctx->input(0), &dataset));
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
