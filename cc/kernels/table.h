#ifndef TF_SLIDING_CC_KERNELS_TABLE_H_
#define TF_SLIDING_CC_KERNELS_TABLE_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "absl/types/span.h"
#include "cc/core/permutation.h"
#include "cc/core/window.h"
#include "cc/kernels/buffer_pool.h"
#include "cc/kernels/common.h"
#include "cc/kernels/element_builder.h"
#include "cc/kernels/op_call.h"
#include "cc/kernels/row_store.h"
#include "cc/kernels/selection.h"
#include "tensorflow/core/framework/op_kernel.h"

namespace tf_sliding {

// The arguments of `SlideTableDataset`, checked. Immutable once parsed.
class Table {
 public:
  static Status Parse(tensorflow::OpKernelContext* ctx, const OpCall& call,
                      Table* table);

  int64_t num_windows() const { return anchors_.NumElements(); }
  const Batching& batching() const { return batching_; }

  // For `EncodeArguments`. It reads every anchor. The table's values are left
  // out: a position means the same after they are, say, normalised anew.
  ArgumentList Describe() const;

 private:
  friend class TableReader;

  Status CheckIndex() const;
  absl::Span<const int64_t> anchors() const;
  absl::Span<const int64_t> run_ends() const;
  int64_t num_rows() const {
    return run_ends().empty() ? 0 : run_ends().back();
  }

  Selection selection_;
  Batching batching_;
  std::vector<RowStore> stores_;  // For each column, one block.
  Tensor anchors_;
  Tensor run_ends_;
  bool shuffle_ = false;
  int64_t seed_ = 0;
};

// Builds the elements of a table. Not thread-safe.
class TableReader {
 public:
  TableReader(const Table& table, std::shared_ptr<BufferPool> pool)
      : table_(table), builder_(table.batching_, std::move(pool)) {}

  // Builds one element from the `count` windows that `epoch` visits from
  // `position` on. Leaves `element` empty if it is a short batch to drop.
  Status Read(const Resources& resources, int64_t epoch, int64_t position,
              int64_t count, std::vector<Tensor>* element);

 private:
  void ListWindows(int64_t position, int64_t count);

  const Table& table_;
  ElementBuilder builder_;
  // The order of `epoch_`, if the table is shuffled.
  std::optional<Permutation> order_;
  int64_t epoch_ = -1;
  // Kept only for their memory.
  std::vector<int64_t> indices_;
  std::vector<Window> windows_;
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_TABLE_H_
