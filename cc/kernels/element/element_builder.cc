#include "cc/kernels/element/element_builder.h"

#include <algorithm>

#include "cc/kernels/common/values.h"
#include "cc/kernels/element/copy_windows.h"

namespace tf_sliding {
namespace {

// A batch up to this size is allocated whole before its windows are known.
constexpr int64_t kSpeculativeBytes = 16 << 20;
// Less than this is not worth waking a thread for.
constexpr int64_t kHeadStartBytes = 1 << 20;

// Word for word as in `Dataset.batch`, because callers match on it.
Status DifferentShapes(size_t component, const TensorShape& first,
                       int64_t index, const TensorShape& other) {
  return InvalidArgument(
      "Cannot batch tensors with different shapes in component ", component,
      ". First element had shape ", first.DebugString(), " and element ", index,
      " had shape ", other.DebugString(), ".");
}

// Finds the shape that the rows of `window` share.
Status FindRowShape(size_t component, const Read& read,
                    const ColumnRows& column, const Window& window,
                    const TensorShape** shape) {
  BlockFinder blocks = column.blocks();
  Status status;
  int64_t index = 0;
  *shape = nullptr;
  const auto compare = [&](const Block& block, RowRange part) {
    const TensorShape& found = column.RowShape(block);
    if (*shape == nullptr) *shape = &found;
    if (status.ok() && found != **shape) {
      status = DifferentShapes(component, **shape, index, found);
    }
    index += part.count;
  };
  const auto visit = [&](RowRange rows) {
    if (!blocks.ForEachPart(rows, compare))
      status.Update(MissingRow(window.anchor));
  };
  VisitRows(read.offsets, read.pad, window, visit,
            [&](int64_t count) { index += count; });
  // A window that is all padding takes the shape of its anchor.
  if (*shape == nullptr) visit({window.anchor, 1, 1});
  return status;
}

}  // namespace

// Only after a full batch, so that the next is allocated once, at its size.
int64_t ElementBuilder::HeadStart() const {
  if (largest_count_ < batching_.size) return 0;
  const int64_t windows = kHeadStartBytes / (WindowBytes() + 1) + 1;
  return windows <= batching_.size / 3 ? windows : 0;
}

void ElementBuilder::Expect(int64_t count, bool last) {
  expected_ = count_ + std::min(count, wanted());
  more_may_come_ = !last;
}

Status ElementBuilder::Add(const Resources& resources,
                           const Selection& selection, Columns columns,
                           WindowList windows, int64_t count, int64_t* used) {
  const bool alike = std::all_of(
      columns.begin(), columns.end(),
      [](const ColumnRows* rows) { return rows->CommonShape() != nullptr; });
  const int64_t step = alike ? count : 1;
  for (*used = 0; *used < count;) {
    const WindowList group = windows.From(*used);
    *used += step;
    const Status status = CatchOutOfMemory(
        [&] { return AddAlike(resources, selection, columns, group, step); });
    if (!status.ok()) {
      Discard();
      return status;
    }
  }
  return OkStatus();
}

// Adds windows that all have the shapes of the first.
Status ElementBuilder::AddAlike(const Resources& resources,
                                const Selection& selection, Columns columns,
                                WindowList windows, int64_t count) {
  const size_t num_reads = selection.reads.size();
  outputs_.resize(num_reads);
  for (size_t i = 0; i < num_reads; ++i) {
    const Read& read = selection.reads[i];
    const TensorShape* row_shape;
    SLIDE_TRY(FindOutputRow(i, selection, columns, windows, &row_shape));
    Output& output = outputs_[i];
    const int64_t size = read.offsets.size();
    if (output.num_offsets == size && output.row_shape == *row_shape) continue;
    Output changed{read.dtype, size, *row_shape, *row_shape};
    if (read.adds_axis)
      SLIDE_TRY(JoinShape({size}, *row_shape, &changed.window_shape));
    changed.window_bytes =
        changed.window_shape.num_elements() * ValueBytes(read.dtype);
    if (count_ == 0) {
      output = std::move(changed);
    } else if (mismatch_.ok() || i < mismatch_component_) {
      mismatch_ =
          DifferentShapes(i, output.window_shape, count_, changed.window_shape);
      mismatch_component_ = i;
    }
  }

  const int64_t new_count = count_ + count;
  if (mismatch_.ok() && new_count > capacity_) {
    int64_t capacity = std::max(new_count, expected_);
    if (more_may_come_ && capacity < batching_.size) {
      capacity = std::max({capacity, 2 * capacity_, largest_count_,
                           kSpeculativeBytes / (WindowBytes() + 1)});
    }
    SLIDE_TRY(Resize(resources, std::min(capacity, batching_.size)));
  }
  for (size_t i = 0; i < num_reads && mismatch_.ok(); ++i) {
    const Read& read = selection.reads[i];
    const Output& output = outputs_[i];
    std::byte* out = BytesOf(output.tensor) + count_ * output.window_bytes;
    if (read.is_mask()) {
      WriteMasks(read.offsets, windows, count, reinterpret_cast<bool*>(out));
    } else {
      const CopyTask task{
          read.offsets,
          AsReadBy(selection.columns[read.sources[0]], windows, count), count,
          out};
      SLIDE_TRY(CopyWindows(resources, selection, read, columns,
                            output.row_shape, task, output.footprint));
    }
  }
  count_ = new_count;
  return OkStatus();
}

Status ElementBuilder::FindOutputRow(size_t index, const Selection& selection,
                                     Columns columns, WindowList windows,
                                     const TensorShape** shape) {
  static const TensorShape& scalar = *new TensorShape();
  const Read& read = selection.reads[index];
  *shape = &scalar;
  for (int column : read.sources) {
    const TensorShape* found = columns[column]->CommonShape();
    if (found == nullptr) {
      SLIDE_TRY(FindRowShape(index, read, *columns[column],
                             AsReadBy(selection.columns[column], windows, 1)[0],
                             &found));
    }
    if (*shape != &scalar && *found != **shape)
      return UnlikeFields(**shape, *found);
    *shape = found;
  }
  if (read.sources.size() < 2) return OkStatus();
  stacked_shape_ = **shape;
  *shape = &stacked_shape_;
  return stacked_shape_.AddDimWithStatus(read.sources.size());
}

WindowList ElementBuilder::AsReadBy(const Column& column, WindowList windows,
                                    int64_t count) {
  if (!column.is_static) return windows;
  static_windows_.resize(count);
  for (int64_t i = 0; i < count; ++i) {
    const int64_t first = windows[i].run_begin - windows[i].expired;
    static_windows_[i] = {first, first, first + 1};
  }
  return static_windows_.data();
}

Status ElementBuilder::Resize(const Resources& resources, int64_t capacity) {
  for (Output& output : outputs_) {
    TensorShape shape = output.window_shape;
    if (batching_.adds_axis) {
      SLIDE_TRY(JoinShape({capacity}, output.window_shape, &shape));
    }
    Tensor tensor;
    SLIDE_TRY(pool_->Allocate(resources.allocator, output.dtype, shape, &tensor,
                              &output.footprint));
    if (count_ > 0) {
      CopyValues(output.dtype, BytesOf(output.tensor),
                 count_ * output.window_bytes, BytesOf(tensor));
    }
    output.tensor = std::move(tensor);
  }
  capacity_ = capacity;
  return OkStatus();
}

int64_t ElementBuilder::WindowBytes() const {
  int64_t bytes = 0;
  for (const Output& output : outputs_) {
    bytes += std::min(output.window_bytes, kSpeculativeBytes);
  }
  return bytes;
}

Status ElementBuilder::Finish(const Resources& resources,
                              std::vector<Tensor>* element) {
  const Status status = CatchOutOfMemory([&] {
    if (count_ == 0 || (wanted() > 0 && batching_.drop_short)) {
      return OkStatus();
    }
    SLIDE_TRY(mismatch_);
    if (count_ < capacity_) SLIDE_TRY(Resize(resources, count_));
    largest_count_ = std::max(largest_count_, count_);
    element->reserve(outputs_.size());
    for (Output& output : outputs_) {
      element->push_back(std::move(output.tensor));
    }
    capacity_ = 0;
    return OkStatus();
  });
  Discard();
  return status;
}

void ElementBuilder::Discard() {
  if (capacity_ > 0) outputs_.clear();
  count_ = capacity_ = expected_ = 0;
  mismatch_ = OkStatus();
}

}  // namespace tf_sliding
