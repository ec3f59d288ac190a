#ifndef TF_SLIDING_CC_KERNELS_COMMON_GUARDED_ITERATOR_H_
#define TF_SLIDING_CC_KERNELS_COMMON_GUARDED_ITERATOR_H_

#include <vector>

#include "cc/core/mutex.h"
#include "cc/kernels/common/common.h"

namespace tf_sliding {

// The base of our iterators. Each call from TensorFlow holds the iterator's
// lock, and returns an error if memory runs out.
template <typename Dataset>
class GuardedIterator : public data::DatasetIterator<Dataset> {
 public:
  using data::DatasetIterator<Dataset>::DatasetIterator;

  bool SymbolicCheckpointCompatible() const final { return true; }

  Status Initialize(IteratorContext* ctx) final {
    return CatchOutOfMemory([&] {
      const Lock lock(mutex_);
      return Start(ctx);
    });
  }

 protected:
  virtual Status Start(IteratorContext* ctx) SLIDE_REQUIRES(mutex_) = 0;
  // Leaves `element`, which is empty, so at the end.
  virtual Status Next(IteratorContext* ctx, std::vector<Tensor>* element)
      SLIDE_REQUIRES(mutex_) = 0;
  virtual Status SaveState(data::SerializationContext* ctx,
                           data::IteratorStateWriter* writer)
      SLIDE_REQUIRES(mutex_) = 0;
  virtual Status RestoreState(IteratorContext* ctx,
                              data::IteratorStateReader* reader)
      SLIDE_REQUIRES(mutex_) = 0;

  Mutex mutex_;

 private:
  Status GetNextInternal(IteratorContext* ctx, std::vector<Tensor>* element,
                         bool* end_of_sequence) final {
    element->clear();
    const Status status = CatchOutOfMemory([&] {
      const Lock lock(mutex_);
      return Next(ctx, element);
    });
    *end_of_sequence = status.ok() && element->empty();
    return status;
  }

  Status SaveInternal(data::SerializationContext* ctx,
                      data::IteratorStateWriter* writer) final {
    return CatchOutOfMemory([&] {
      const Lock lock(mutex_);
      return SaveState(ctx, writer);
    });
  }

  Status RestoreInternal(IteratorContext* ctx,
                         data::IteratorStateReader* reader) final {
    return CatchOutOfMemory([&] {
      const Lock lock(mutex_);
      return RestoreState(ctx, reader);
    });
  }
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_COMMON_GUARDED_ITERATOR_H_
