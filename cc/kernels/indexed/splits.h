#ifndef TF_SLIDING_CC_KERNELS_INDEXED_SPLITS_H_
#define TF_SLIDING_CC_KERNELS_INDEXED_SPLITS_H_

#include <algorithm>
#include <functional>
#include <string>

#include "cc/core/mutex.h"
#include "cc/kernels/common/common.h"

namespace tf_sliding {

// The windows that `epoch` visits at the positions `[begin, end)`.
struct Split {
  // The encoding is (0, begin, end). Format 1 allows any number for the 0.
  Tensor EncodePositions() const {
    Tensor encoded(tensorflow::DT_INT64, {3});
    encoded.vec<int64_t>().setValues({0, begin, end});
    return encoded;
  }

  Status DecodePositions(const Tensor& encoded, int64_t num_windows) {
    if (encoded.dtype() == tensorflow::DT_INT64 && encoded.NumElements() == 3) {
      const auto values = encoded.unaligned_flat<int64_t>();
      if (values(1) >= 0 && values(1) <= values(2) &&
          values(2) <= num_windows) {
        begin = values(1);
        end = values(2);
        return OkStatus();
      }
    }
    return DataLoss("The split ", encoded.DebugString(),
                    " does not fit a table of ", num_windows, " windows.");
  }

  int64_t size() const { return end - begin; }
  // Removes the first `count` positions, or all that there are.
  Split TakeFront(int64_t count) {
    const Split front{epoch, begin, begin + std::min(count, size())};
    begin = front.end;
    return front;
  }

  int64_t epoch = 0;
  int64_t begin = 0;
  int64_t end = 0;
};

// Deals a table's windows out to the workers of the tf.data service. A split is
// whole batches. It names no epoch: a dispatcher that restarts makes a new
// provider, and replays the current pass alone.
class WindowSplitProvider : public data::SplitProvider {
 public:
  WindowSplitProvider(int64_t num_windows, int64_t batch_size)
      : num_windows_(num_windows),
        split_windows_(WindowsPerSplit(num_windows, batch_size)),
        remaining_{0, 0, num_windows} {}

  Status GetNext(Tensor* split, bool* end_of_splits) override {
    const Lock lock(mutex_);
    *end_of_splits = remaining_.size() == 0;
    if (!*end_of_splits)
      *split = remaining_.TakeFront(split_windows_).EncodePositions();
    return OkStatus();
  }

  Status Reset() override {
    const Lock lock(mutex_);
    remaining_ = {0, 0, num_windows_};
    return OkStatus();
  }

  Status Save(std::function<std::string(std::string)> full_name,
              data::IteratorStateWriter* writer) override {
    const Lock lock(mutex_);
    return writer->WriteTensor(full_name(kRemainingKey),
                               remaining_.EncodePositions());
  }

  Status Restore(std::function<std::string(std::string)> full_name,
                 data::IteratorStateReader* reader) override {
    const Lock lock(mutex_);
    Tensor encoded;
    SLIDE_TRY(reader->ReadTensor(full_name(kRemainingKey), &encoded));
    return remaining_.DecodePositions(encoded, num_windows_);
  }

  int64_t Cardinality() const override {
    return num_windows_ == 0 ? 0 : (num_windows_ - 1) / split_windows_ + 1;
  }

 private:
  static constexpr char kRemainingKey[] = "remaining_split";

  // Each split is a round trip to the dispatcher, so it should be large; but a
  // small table should still reach every worker.
  static int64_t WindowsPerSplit(int64_t num_windows, int64_t batch_size) {
    constexpr int64_t kMinSplits = 256;
    constexpr int64_t kMaxWindows = 4096;
    const int64_t windows = std::min(num_windows / kMinSplits, kMaxWindows);
    return std::max<int64_t>(windows / batch_size, 1) * batch_size;
  }

  const int64_t num_windows_;
  const int64_t split_windows_;
  Mutex mutex_;
  Split remaining_ SLIDE_GUARDED_BY(mutex_);
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_INDEXED_SPLITS_H_
