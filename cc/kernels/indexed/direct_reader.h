#ifndef TF_SLIDING_CC_KERNELS_INDEXED_DIRECT_READER_H_
#define TF_SLIDING_CC_KERNELS_INDEXED_DIRECT_READER_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "cc/kernels/indexed/indexed_dataset.h"
#include "tensorflow/core/framework/resource_base.h"
#include "tensorflow/core/platform/threadpool.h"

namespace tf_sliding {

// Memory of the caller's, for one output. The layout is shared with Python.
struct OutputMemory {
  void* data;
  int64_t bytes;
};

// Reads one epoch of a table or of patches into the caller's memory, with no
// tf.data iterator. It has an iterator's order and uses the same reader, but a
// call costs far less than an op. Not thread-safe.
class DirectReader final : public tensorflow::ResourceBase {
 public:
  // `dataset` must come from `MakeIndexedDataset`, and give single windows of
  // numbers. One fetch reads up to `fetch_size` windows, in whole batches.
  DirectReader(const tensorflow::data::DatasetBase& dataset, Batching batching,
               int64_t fetch_size, tensorflow::thread::ThreadPool& threads);

  Status Start();
  int64_t remaining() const { return remaining_.size(); }

  // Writes the next windows to `outputs`, and sets `count` to their number, or
  // to 0 at the end. A failure loses only the batch that is at fault.
  Status Fetch(const OutputMemory* outputs, int64_t* count);

  std::string DebugString() const override { return "DirectReader"; }

 private:
  // Hands out the caller's memory, output by output.
  class Lender final : public Allocator {
   public:
    void Lend(absl::Span<const OutputMemory> outputs) { rest_ = outputs; }
    std::string Name() override { return "tf_sliding_lender"; }
    void* AllocateRaw(size_t alignment, size_t bytes) override;
    void DeallocateRaw(void*) override {}

   private:
    absl::Span<const OutputMemory> rest_;
  };

  Status Read(Split split, const OutputMemory* outputs);

  const tensorflow::core::RefCountPtr<const tensorflow::data::DatasetBase>
      dataset_;
  const IndexedParts parts_;
  const Batching batching_;
  const int64_t fetch_size_;
  const Runner runner_;
  const int num_threads_;
  // The epoch counter tells pipelines apart by such an object.
  const std::shared_ptr<const int> pipeline_ = std::make_shared<int>();
  EpochCounter::Ticket ticket_;
  bool has_read_ = false;
  Split remaining_;
  Split retrying_;  // The rest of a fetch that failed.
  EpochFileCheck file_check_;
  Lender lender_;
  const std::unique_ptr<ElementReader> reader_;
  std::vector<Tensor> element_;  // Kept only for its memory.
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_INDEXED_DIRECT_READER_H_
