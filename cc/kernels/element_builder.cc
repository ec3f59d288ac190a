#include "cc/kernels/element_builder.h"

#include <algorithm>
#include <atomic>

#include "cc/core/gather.h"
#include "cc/kernels/values.h"

namespace tf_sliding {
namespace {

// A batch up to this size is allocated whole before its windows are known.
constexpr int64_t kSpeculativeBytes = 16 << 20;
// Waking another thread pays only for a copy of at least this size.
constexpr int64_t kBytesPerThread = 256 << 10;
constexpr int64_t kBytesPerTask = 64 << 10;
// More threads than this only queue for the memory bus.
constexpr int64_t kMaxThreads = 8;

// Word for word as in `Dataset.batch`, because callers match on it.
Status DifferentShapes(size_t component, const TensorShape& first,
                       int64_t index, const TensorShape& other) {
  return InvalidArgument(
      "Cannot batch tensors with different shapes in component ", component,
      ". First element had shape ", first.DebugString(), " and element ", index,
      " had shape ", other.DebugString(), ".");
}

Status MissingRow(const Window& window) {
  return DataLoss("The window at row ", window.anchor,
                  " reads a row that is not held.");
}

// Finds the shape that the rows of `window` share.
Status FindRowShape(size_t component, const Read& read, const RowStore& store,
                    const Window& window, const TensorShape** shape) {
  BlockFinder blocks = store.blocks();
  Status status;
  int64_t index = 0;
  *shape = nullptr;
  const auto compare = [&](const Block& block, RowRange part) {
    const TensorShape& found = store.RowShape(block);
    if (*shape == nullptr) *shape = &found;
    if (status.ok() && found != **shape) {
      status = DifferentShapes(component, **shape, index, found);
    }
    index += part.count;
  };
  const auto visit = [&](RowRange rows) {
    if (!blocks.ForEachPart(rows, compare)) status.Update(MissingRow(window));
  };
  VisitRows(read.offsets, read.pad, window, visit,
            [&](int64_t count) { index += count; });
  // A window that is all padding takes the shape of its anchor.
  if (*shape == nullptr) visit({window.anchor, 1, 1});
  return status;
}

Status CopyWindows(const Resources& resources, const Read& read, DataType dtype,
                   const RowStore& store, const TensorShape& row_shape,
                   absl::Span<const Window> windows, std::byte* out) {
  GatherSource source{store.blocks(),
                      row_shape.num_elements() * ValueBytes(dtype), read.pad};
  if (source.row_bytes == 0) return OkStatus();
  if (read.pad == Pad::kValue) {
    if (read.pad_value.dims() > 0 && read.pad_value.shape() != row_shape) {
      return InvalidArgument(
          "A pad of shape ", read.pad_value.shape().DebugString(),
          " does not fit rows of shape ", row_shape.DebugString(), ".");
    }
    source.pad_value = BytesOf(read.pad_value);
    source.pad_bytes = read.pad_value.NumElements() * ValueBytes(dtype);
  }
  const int64_t count = windows.size();
  const int64_t window_bytes = read.offsets.size() * source.row_bytes;
  const auto gather = [&](int64_t begin, int64_t size) {
    return WithCopier(dtype, [&](auto copy) {
      return Gather(read.offsets, &windows[begin], size, source, copy,
                    out + begin * window_bytes);
    });
  };

  const int64_t threads = std::min({resources.threads, kMaxThreads, count,
                                    count * window_bytes / kBytesPerThread});
  // Copying objects may throw, which it must not do on the runtime's threads.
  if (threads < 2 || !IsPlain(dtype)) {
    return gather(0, count) ? OkStatus() : MissingRow(windows.front());
  }
  const int64_t per_task = (kBytesPerTask - 1) / window_bytes + 1;
  std::atomic<bool> complete = true;
  ShareWork(*resources.runner, threads - 1, (count - 1) / per_task + 1,
            [&](int64_t task) {
              const int64_t begin = task * per_task;
              if (!gather(begin, std::min(per_task, count - begin))) {
                complete = false;
              }
            });
  return complete ? OkStatus() : MissingRow(windows.front());
}

}  // namespace

void ElementBuilder::Expect(int64_t count, bool last) {
  expected_ = count_ + std::min(count, wanted());
  more_may_come_ = !last;
}

Status ElementBuilder::Add(const Resources& resources,
                           const Selection& selection,
                           absl::Span<const RowStore> stores,
                           absl::Span<const Window> windows, int64_t* used) {
  const bool alike = std::all_of(
      stores.begin(), stores.end(),
      [](const RowStore& store) { return store.CommonShape() != nullptr; });
  const int64_t step = alike ? windows.size() : 1;
  for (*used = 0; *used < static_cast<int64_t>(windows.size());) {
    const absl::Span<const Window> group = windows.subspan(*used, step);
    *used += step;
    const Status status = CatchOutOfMemory(
        [&] { return AddAlike(resources, selection, stores, group); });
    if (!status.ok()) {
      Discard();
      return status;
    }
  }
  return OkStatus();
}

// Adds windows that all have the shapes of the first.
Status ElementBuilder::AddAlike(const Resources& resources,
                                const Selection& selection,
                                absl::Span<const RowStore> stores,
                                absl::Span<const Window> windows) {
  const size_t num_reads = selection.reads.size();
  outputs_.resize(num_reads);
  row_shapes_.resize(num_reads);
  const TensorShape scalar;
  for (size_t i = 0; i < num_reads; ++i) {
    const Read& read = selection.reads[i];
    const TensorShape*& row_shape = row_shapes_[i];
    row_shape = read.is_mask() ? &scalar : stores[read.column].CommonShape();
    if (row_shape == nullptr) {
      TF_RETURN_IF_ERROR(FindRowShape(i, read, stores[read.column],
                                      windows.front(), &row_shape));
    }
    TensorShape shape = *row_shape;
    if (read.adds_axis) {
      TF_RETURN_IF_ERROR(JoinShape({read.offsets.size()}, *row_shape, &shape));
    }
    Output& output = outputs_[i];
    if (count_ == 0) {
      output.dtype = selection.DtypeOf(read);
      output.window_shape = std::move(shape);
    } else if (shape != output.window_shape &&
               (mismatch_.ok() || i < mismatch_component_)) {
      mismatch_ = DifferentShapes(i, output.window_shape, count_, shape);
      mismatch_component_ = i;
    }
  }

  const int64_t new_count = count_ + windows.size();
  if (mismatch_.ok() && new_count > capacity_) {
    int64_t capacity = std::max(new_count, expected_);
    if (more_may_come_ && capacity < batching_.size) {
      capacity = std::max({capacity, 2 * capacity_, largest_count_,
                           kSpeculativeBytes / (WindowBytes() + 1)});
    }
    TF_RETURN_IF_ERROR(Resize(resources, std::min(capacity, batching_.size)));
  }
  for (size_t i = 0; i < num_reads && mismatch_.ok(); ++i) {
    const Read& read = selection.reads[i];
    const Output& output = outputs_[i];
    std::byte* out = BytesOf(output.tensor) + count_ * output.window_bytes();
    if (read.is_mask()) {
      WriteMasks(read.offsets, windows.data(), windows.size(),
                 reinterpret_cast<bool*>(out));
    } else {
      TF_RETURN_IF_ERROR(CopyWindows(resources, read, output.dtype,
                                     stores[read.column], *row_shapes_[i],
                                     windows, out));
    }
  }
  count_ = new_count;
  return OkStatus();
}

Status ElementBuilder::Resize(const Resources& resources, int64_t capacity) {
  for (Output& output : outputs_) {
    TensorShape shape = output.window_shape;
    if (batching_.adds_axis) {
      TF_RETURN_IF_ERROR(JoinShape({capacity}, output.window_shape, &shape));
    }
    Tensor tensor;
    TF_RETURN_IF_ERROR(
        pool_->Allocate(resources.allocator, output.dtype, shape, &tensor));
    if (count_ > 0) {
      CopyValues(output.dtype, BytesOf(output.tensor),
                 count_ * output.window_bytes(), BytesOf(tensor));
    }
    output.tensor = std::move(tensor);
  }
  capacity_ = capacity;
  return OkStatus();
}

int64_t ElementBuilder::WindowBytes() const {
  int64_t bytes = 0;
  for (const Output& output : outputs_) {
    bytes += std::min(output.window_bytes(), kSpeculativeBytes);
  }
  return bytes;
}

Status ElementBuilder::Finish(const Resources& resources,
                              std::vector<Tensor>* element) {
  const Status status = CatchOutOfMemory([&] {
    if (count_ == 0 || (wanted() > 0 && batching_.drop_short))
      return OkStatus();
    TF_RETURN_IF_ERROR(mismatch_);
    if (count_ < capacity_) TF_RETURN_IF_ERROR(Resize(resources, count_));
    largest_count_ = std::max(largest_count_, count_);
    element->reserve(outputs_.size());
    for (Output& output : outputs_)
      element->push_back(std::move(output.tensor));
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
