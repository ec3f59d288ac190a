#ifndef TF_SLIDING_CC_KERNELS_COMMON_GUARDED_ITERATOR_H_
#define TF_SLIDING_CC_KERNELS_COMMON_GUARDED_ITERATOR_H_

#include <string>
#include <vector>

#include "cc/core/mutex.h"
#include "cc/kernels/common/checkpoint.h"

namespace tf_sliding {

// The base of our iterators. Each call from TensorFlow holds the iterator's
// lock, and returns an error if memory runs out.
template <typename Dataset>
class GuardedIterator : public data::DatasetIterator<Dataset> {
 public:
  // With `as_stock_batch`, its prefix and its state are those of TensorFlow's
  // own `batch` with this iterator below it.
  GuardedIterator(const Dataset* dataset, const std::string& above,
                  const std::string& name, bool as_stock_batch)
      : data::DatasetIterator<Dataset>(
            {dataset, above + (as_stock_batch ? kBatch : "") + "::" + name}),
        batch_prefix_(as_stock_batch ? above + kBatch : "") {}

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
  // Restored from a stock `batch` that had ended, and so had dropped our state.
  bool was_dropped_ SLIDE_GUARDED_BY(mutex_) = false;

 private:
  static constexpr char kBatch[] = "::BatchV2";
  static constexpr char kDroppedKey[] = "input_impl_empty";

  Status GetNextInternal(IteratorContext* ctx, std::vector<Tensor>* element,
                         bool* end_of_sequence) final {
    element->clear();
    const Status status = CatchOutOfMemory([&] {
      const Lock lock(mutex_);
      return was_dropped_ ? OkStatus() : Next(ctx, element);
    });
    *end_of_sequence = status.ok() && element->empty();
    return status;
  }

  Status SaveInternal(data::SerializationContext* ctx,
                      data::IteratorStateWriter* writer) final {
    return CatchOutOfMemory([&] {
      const Lock lock(mutex_);
      if (!batch_prefix_.empty()) {
        StateWriter batch(writer, batch_prefix_);
        SLIDE_TRY(batch.WriteInt(kDroppedKey, was_dropped_));
      }
      return was_dropped_ ? OkStatus() : SaveState(ctx, writer);
    });
  }

  Status RestoreInternal(IteratorContext* ctx,
                         data::IteratorStateReader* reader) final {
    return CatchOutOfMemory([&] {
      const Lock lock(mutex_);
      const StateReader batch(reader, batch_prefix_);
      if (!batch_prefix_.empty() && batch.Has(kDroppedKey))
        SLIDE_TRY(batch.ReadBool(kDroppedKey, &was_dropped_));
      return was_dropped_ ? OkStatus() : RestoreState(ctx, reader);
    });
  }

  const std::string batch_prefix_;
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_COMMON_GUARDED_ITERATOR_H_
