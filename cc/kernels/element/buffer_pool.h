#ifndef TF_SLIDING_CC_KERNELS_ELEMENT_BUFFER_POOL_H_
#define TF_SLIDING_CC_KERNELS_ELEMENT_BUFFER_POOL_H_

#include <atomic>
#include <memory>
#include <utility>
#include <vector>

#include "cc/core/mutex.h"
#include "cc/core/platform.h"
#include "cc/kernels/common/common.h"
#include "cc/kernels/common/values.h"
#include "tensorflow/core/framework/allocation_description.pb.h"

namespace tf_sliding {

// The memory of an output, as the processor's cache sees it.
struct Footprint {
  int64_t bytes = 0;
  // Of all outputs since this memory was last handed out, that one included.
  int64_t reuse_distance = INT64_MAX;

  // Whether it is best written past the cache: it would leave the cache before
  // anything reads it, and is not there already. Scattered rows push it out,
  // except on AMD's processors.
  bool IsPastCache(bool scattered) const {
    constexpr int64_t kLargeBytes = 8 << 20;
    return bytes >= kLargeBytes &&
           (reuse_distance >= StreamingDistance() || (scattered && !IsAmd()));
  }
};

// Allocates output tensors, reusing the memory of those that nothing refers to
// any more. Faulting in fresh pages costs more than filling a large batch, and
// an aligned allocation costs more than filling a small window. Thread-safe.
class BufferPool : public std::enable_shared_from_this<BufferPool> {
 public:
  explicit BufferPool(size_t max_spare) : max_spare_(max_spare) {
    spare_.reserve(max_spare + 1);
  }
  ~BufferPool() {
    for (const Memory& memory : spare_) {
      memory.allocator->DeallocateRaw(memory.data);
    }
  }

  Status Allocate(Allocator* allocator, DataType dtype,
                  const TensorShape& shape, Tensor* tensor,
                  Footprint* footprint) {
    const size_t bytes = shape.num_elements() * ValueBytes(dtype);
    *footprint = {static_cast<int64_t>(bytes)};
    if (bytes == 0 || !IsPlain(dtype)) {
      return tf_sliding::Allocate(allocator, dtype, shape, tensor);
    }
    const Memory memory = Take(allocator, bytes, &footprint->reuse_distance);
    if (memory.data == nullptr) return OutOfMemory(dtype, shape);
    *tensor = Tensor(dtype, shape,
                     tensorflow::core::RefCountPtr<tensorflow::TensorBuffer>(
                         new Buffer(shared_from_this(), memory, bytes)));
    return OkStatus();
  }

 private:
  // A large batch is then faulted in with few faults, and takes few entries of
  // the processor's cache of addresses. Systems that always or never do so
  // ignore this.
  static void AskForHugePages(void* data, size_t bytes) {
    constexpr size_t kHugePage = 2 << 20;
    if (data != nullptr && std::align(kHugePage, kHugePage, data, bytes)) {
      AdviseHugePages(data, bytes / kHugePage * kHugePage);
    }
  }

  struct Memory {
    Allocator* allocator;
    void* data;
    size_t bytes;
    uint64_t taken_at;  // The value of `taken_` before it was last handed out.
  };

  // The only owner of its memory while it lives, like any tensor's buffer.
  class Buffer : public tensorflow::TensorBuffer {
   public:
    Buffer(std::shared_ptr<BufferPool> pool, Memory memory, size_t size)
        : TensorBuffer(memory.data),
          pool_(std::move(pool)),
          memory_(memory),
          size_(size) {}
    ~Buffer() override { pool_->PutBack(memory_); }

    size_t size() const override { return size_; }
    TensorBuffer* root_buffer() override { return this; }
    bool GetAllocatedBytes(size_t* bytes) const override {
      *bytes = memory_.bytes;
      return true;
    }
    void FillAllocationDescription(
        tensorflow::AllocationDescription* description) const override {
      description->set_requested_bytes(size_);
      description->set_allocated_bytes(memory_.bytes);
    }
    tensorflow::AllocatorMemoryType GetMemoryType() const override {
      return memory_.allocator->GetMemoryType();
    }

   private:
    const std::shared_ptr<BufferPool> pool_;
    const Memory memory_;
    const size_t size_;
  };

  Memory Take(Allocator* allocator, size_t bytes, int64_t* reuse_distance) {
    const uint64_t now = taken_.fetch_add(bytes);
    {
      const Lock lock(mutex_);
      // Newest first: that one is the most likely to be in the cache. An
      // epoch's short last batch may take a larger one.
      for (size_t i = spare_.size(); i-- > 0;) {
        Memory memory = spare_[i];
        if (memory.allocator == allocator && memory.bytes >= bytes &&
            memory.bytes / 2 <= bytes) {
          spare_.erase(spare_.begin() + i);
          *reuse_distance = now - std::exchange(memory.taken_at, now);
          return memory;
        }
      }
    }
    void* data = allocator->AllocateRaw(Allocator::kAllocatorAlignment, bytes);
    AskForHugePages(data, bytes);
    // With no spares, the allocator reuses the memory, and a loop holds one
    // output while the next is written.
    if (max_spare_ == 0) *reuse_distance = 2 * std::min(bytes, SIZE_MAX / 4);
    return {allocator, data, bytes, now};
  }

  void PutBack(Memory memory) {
    {
      const Lock lock(mutex_);
      spare_.push_back(memory);
      if (spare_.size() <= max_spare_) return;
      memory = spare_.front();
      spare_.erase(spare_.begin());
    }
    memory.allocator->DeallocateRaw(memory.data);
  }

  const size_t max_spare_;
  std::atomic<uint64_t> taken_ = 0;  // All bytes handed out so far.
  Mutex mutex_;
  std::vector<Memory> spare_ SLIDE_GUARDED_BY(mutex_);  // Oldest first.
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_ELEMENT_BUFFER_POOL_H_
