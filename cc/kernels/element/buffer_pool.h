#ifndef TF_SLIDING_CC_KERNELS_ELEMENT_BUFFER_POOL_H_
#define TF_SLIDING_CC_KERNELS_ELEMENT_BUFFER_POOL_H_

#include <memory>
#include <vector>

#include "cc/core/mutex.h"
#include "cc/kernels/common/common.h"

namespace tf_sliding {

// Allocates output tensors, reusing the memory of those that nothing refers to
// any more. Faulting in fresh pages costs more than filling a large batch, and
// an aligned allocation costs more than filling a small window. Thread-safe.
class BufferPool : public std::enable_shared_from_this<BufferPool> {
 public:
  explicit BufferPool(size_t max_spare) : max_spare_(max_spare) {
    spare_.reserve(max_spare + 1);
  }
  ~BufferPool();

  Status Allocate(Allocator* allocator, DataType dtype,
                  const TensorShape& shape, Tensor* tensor);

 private:
  class Buffer;

  struct Memory {
    Allocator* allocator;
    void* data;
    size_t bytes;
  };

  Memory Take(Allocator* allocator, size_t bytes);
  void PutBack(Memory memory);

  const size_t max_spare_;
  Mutex mutex_;
  std::vector<Memory> spare_ SLIDE_GUARDED_BY(mutex_);  // Oldest first.
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_ELEMENT_BUFFER_POOL_H_
