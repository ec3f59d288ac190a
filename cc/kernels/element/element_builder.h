#ifndef TF_SLIDING_CC_KERNELS_ELEMENT_ELEMENT_BUILDER_H_
#define TF_SLIDING_CC_KERNELS_ELEMENT_ELEMENT_BUILDER_H_

#include <memory>
#include <utility>
#include <vector>

#include "cc/core/geometry/window.h"
#include "cc/kernels/common/common.h"
#include "cc/kernels/element/buffer_pool.h"
#include "cc/kernels/element/column_rows.h"
#include "cc/kernels/element/selection.h"
#include "cc/kernels/element/threaded_copy.h"

namespace tf_sliding {

// Copies windows into one output element, a window or a batch, at a time.
class ElementBuilder {
 public:
  // Callers list at most this many windows for one `Add`.
  static constexpr int64_t kMaxWindowsPerAdd = 4096;

  ElementBuilder(Batching batching, std::shared_ptr<BufferPool> pool)
      : batching_(batching), pool_(std::move(pool)) {}

  // The number of windows that the element still has room for.
  int64_t wanted() const { return batching_.size - count_; }

  // The number of windows that are worth copying while a batch's further rows
  // are still read, or 0 if it is best copied in one go.
  int64_t HeadStart() const;

  // Says that `count` more windows are sure to come, and whether they are the
  // last. This sizes the batch, which is never allocated on its size alone.
  void Expect(int64_t count, bool last);

  // Copies up to `wanted()` windows from `columns`, which are those of
  // `selection`. Sets `*used` to the number dealt with, which on an error ends
  // with the window at fault; the element is then discarded.
  Status Add(const Resources& resources, const Selection& selection,
             Columns columns, WindowList windows, int64_t count, int64_t* used);

  // Moves the element to `element`, and starts the next. Leaves `element` empty
  // if there are no windows, or a short batch is dropped.
  Status Finish(const Resources& resources, std::vector<Tensor>* element);

  void Discard();

 private:
  // The shapes are those of the element's first window. They are kept for the
  // next element, as working them out costs more than copying a small window.
  struct Output {
    DataType dtype = tensorflow::DT_INVALID;
    int64_t num_offsets = 0;
    TensorShape row_shape;
    TensorShape window_shape;
    int64_t window_bytes = 0;
    Tensor tensor = Tensor();
    Footprint footprint = {};
  };

  Status AddAlike(const Resources& resources, const Selection& selection,
                  Columns columns, WindowList windows, int64_t count);
  // `windows`, or for a static column, those that read its value.
  WindowList AsReadBy(const Column& column, WindowList windows, int64_t count);
  // The shape of the rows that `read` gives for the first of `windows`.
  Status FindOutputRow(size_t index, const Selection& selection,
                       Columns columns, WindowList windows,
                       const TensorShape** shape);
  Status Resize(const Resources& resources, int64_t capacity);
  int64_t WindowBytes() const;

  const Batching batching_;
  const std::shared_ptr<BufferPool> pool_;

  std::vector<Output> outputs_;
  // Kept only for their memory.
  std::vector<Window> static_windows_;
  TensorShape stacked_shape_;

  int64_t count_ = 0;
  int64_t capacity_ = 0;
  int64_t expected_ = 0;
  bool more_may_come_ = true;
  int64_t largest_count_ = 0;  // Of all elements so far.

  // Windows of different shapes fail a batch only once it is complete, and in
  // the lowest component, as they do under `Dataset.batch`.
  Status mismatch_;
  size_t mismatch_component_ = 0;
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_ELEMENT_ELEMENT_BUILDER_H_
