#ifndef TF_SLIDING_CC_KERNELS_INDEXED_EPOCH_SOURCE_H_
#define TF_SLIDING_CC_KERNELS_INDEXED_EPOCH_SOURCE_H_

#include <memory>
#include <string>
#include <vector>

#include "cc/core/orders/epoch_checks.h"
#include "cc/core/orders/epochs.h"
#include "cc/core/orders/iterator_path.h"
#include "cc/kernels/common/checkpoint.h"
#include "cc/kernels/common/op_call.h"
#include "cc/kernels/element/buffer_pool.h"

namespace tf_sliding {

// The base of our datasets. It counts their epochs. The count is shared,
// through the op's input `epoch_source`, with its batches and with the copies
// that rewrites make.
class EpochSource : public data::DatasetBase {
 public:
  const DataTypeVector& output_dtypes() const final {
    return call_.output_dtypes();
  }
  const std::vector<PartialTensorShape>& output_shapes() const final {
    return call_.output_shapes();
  }
  std::string DebugString() const final { return type_string(); }

  // Null for an op that has no epochs.
  EpochCounters* counter() const { return counter_.get(); }

  // The counter of the op's `epoch_source`, or else a new one.
  static Status FindCounter(OpKernelContext* ctx,
                            std::shared_ptr<EpochCounters>* counter);

  // Fails if an iterator with this prefix would give wrong windows. Otherwise
  // it must keep `in_zip`.
  Status CheckPlace(IteratorContext* ctx, const std::string& prefix,
                    std::shared_ptr<const ZipInput>* in_zip) const;

 protected:
  EpochSource(OpKernelContext* ctx, OpCall call,
              std::shared_ptr<EpochCounters> counter);

  // Tells apart the choices of windows from one table.
  virtual uint64_t DigestOfWindows() const { return 0; }

  // Carries over from one repetition to the next, and is freed with the last
  // iterator and element that use it.
  std::shared_ptr<BufferPool> Pool() const;

  // Repeats the op's call in a graph. `inputs` are the nodes of the datasets
  // that come before its `epoch_source`.
  Status AddCall(std::vector<std::vector<tensorflow::Node*>> inputs,
                 data::SerializationContext* ctx,
                 DatasetGraphDefBuilder* builder,
                 tensorflow::Node** output) const;

  const OpCall call_;

 private:
  const std::shared_ptr<EpochCounters> counter_;
  EpochChecks checks_;
  const std::string table_id_;
  const bool checks_process_;
  mutable Mutex mutex_;
  mutable std::weak_ptr<BufferPool> pool_ SLIDE_GUARDED_BY(mutex_);
};

// The epoch of one iterator, and its pipeline's count. Not thread-safe.
class IteratorEpoch {
 public:
  explicit IteratorEpoch(EpochCounters& counters) : counters_(counters) {}

  void Start(IteratorContext* ctx, const std::string& prefix);
  // For a reader that is a pipeline by itself.
  void StartAlone() {
    pipeline_ = std::make_shared<int>();
    ticket_ = counter().Draw(pipeline_, path_, /*restoring=*/false);
  }

  // Returns the epoch, which later pipelines will now not repeat.
  int64_t Read();

  Status Save(StateWriter& writer) const;
  Status Restore(const StateReader& reader);

 private:
  EpochCounter& counter() const { return counters_.For(path_); }

  EpochCounters& counters_;
  EpochCounter::Pipeline pipeline_;
  IteratorPath path_;
  EpochCounter::Ticket ticket_;
  bool is_symbolic_ = false;
  bool has_read_ = false;
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_INDEXED_EPOCH_SOURCE_H_
