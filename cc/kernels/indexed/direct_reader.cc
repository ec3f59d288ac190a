#include "cc/kernels/indexed/direct_reader.h"

#include <functional>
#include <utility>

namespace tf_sliding {

void* DirectReader::Lender::AllocateRaw(size_t, size_t bytes) {
  // Nothing is allocated for an output with no values.
  while (!rest_.empty() && rest_.front().bytes == 0) rest_.remove_prefix(1);
  if (rest_.empty() || static_cast<size_t>(rest_.front().bytes) < bytes)
    return nullptr;
  void* data = rest_.front().data;
  rest_.remove_prefix(1);
  return data;
}

DirectReader::DirectReader(const tensorflow::data::DatasetBase& dataset,
                           Batching batching, int64_t fetch_size,
                           tensorflow::thread::ThreadPool& threads)
    : dataset_(tsl::core::GetNewRef(&dataset)),
      parts_(PartsOf(dataset)),
      batching_(batching),
      fetch_size_(fetch_size),
      runner_([&threads](std::function<void()> work) {
        threads.Schedule(std::move(work));
      }),
      num_threads_(threads.NumThreads()),
      reader_(parts_.plan.MakeReader({true, fetch_size, false},
                                     std::make_shared<BufferPool>(0))) {}

Status DirectReader::Start() {
  SLIDE_TRY(parts_.plan.CheckFiles());
  const int64_t size = parts_.plan.order->size();
  ticket_ = parts_.epochs.whole.Draw(pipeline_, {}, /*restoring=*/false);
  remaining_ = {0, 0,
                batching_.drop_short ? size - size % batching_.size : size};
  return OkStatus();
}

Status DirectReader::Fetch(const OutputMemory* outputs, int64_t* count) {
  if (!std::exchange(has_read_, true))
    remaining_.epoch = parts_.epochs.whole.Read(pipeline_, {}, ticket_);
  Split split;
  if (retrying_.size() == 0) {
    split = remaining_.TakeFront(fetch_size_);
    *count = split.size();
    if (*count == 0) return OkStatus();
    const Status status = Read(split, outputs);
    if (status.ok() || *count <= batching_.size) return status;
    retrying_ = split;
  }
  split = retrying_.TakeFront(batching_.size);
  *count = split.size();
  return Read(split, outputs);
}

Status DirectReader::Read(Split split, const OutputMemory* outputs) {
  SLIDE_TRY(file_check_.Before(parts_.plan, split));
  lender_.Lend({outputs, dataset_->output_dtypes().size()});
  Status status = CatchOutOfMemory([&] {
    return reader_->Read({&lender_, &runner_, num_threads_}, split, &element_);
  });
  for (size_t i = 0; i < element_.size() && status.ok(); ++i) {
    if (element_[i].NumElements() > 0 && element_[i].data() != outputs[i].data)
      status = absl::InternalError("An output was written to the wrong place.");
  }
  element_.clear();
  return status;
}

}  // namespace tf_sliding
