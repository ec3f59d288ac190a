#ifndef TF_SLIDING_CC_KERNELS_STREAM_INPUT_CHUNK_H_
#define TF_SLIDING_CC_KERNELS_STREAM_INPUT_CHUNK_H_

#include <vector>

#include "cc/kernels/common/checkpoint.h"
#include "cc/kernels/common/row_tensor.h"
#include "cc/kernels/stream/row_store.h"
#include "cc/kernels/stream/stream_plan.h"

namespace tf_sliding {

// The rows of the latest input element that no run has taken yet. A single row
// is a chunk of one. Only the components that the plan uses are kept. A static
// one is one row, whatever the position.
class InputChunk {
 public:
  explicit InputChunk(const StreamPlan& plan)
      : plan_(plan), owned_(plan.row_dtypes.size()), components_(owned_) {}
  InputChunk(const InputChunk&) = delete;
  InputChunk& operator=(const InputChunk&) = delete;

  // A symbolic checkpoint saves every block of rows after every element, so
  // there it pays to pack all rows that fit a page.
  void PackLargeRows() { max_packed_weight_ = RowStore::kPageWeight; }

  // Takes over `element` and empties it. After an error, no rows are left.
  Status Reset(std::vector<Tensor>* element);

  // Becomes `count` rows, from `begin` on, of tensors that outlive the stream.
  void Borrow(absl::Span<const RowTensor> components, int64_t begin,
              int64_t count);

  // Lets go of the borrowed rows that are left, and returns their number.
  int64_t ReturnBorrowed();

  absl::Span<const RowTensor> components() const { return components_; }
  int64_t position() const { return position_; }
  int64_t remaining() const { return num_rows_ - position_; }

  // The most rows to store at once, so that stacking them stays in the cache.
  int64_t MaxRowsAtOnce() const;

  // Stores `count` rows of `column`, from `begin` on, as the rows from
  // `first_row` on.
  Status Store(Allocator* allocator, const Column& column, int64_t begin,
               int64_t count, int64_t first_row, RowStore* store) const;
  // Whether `Store` would hold one row of `column` by itself, not in a page.
  bool IsLarge(const Column& column, int64_t row) const;

  void Advance(int64_t count);

  Status Save(StateWriter& writer) const;
  Status Restore(const StateReader& reader);

 private:
  bool borrows() const { return components_.data() != owned_.data(); }
  bool HoldsInPlace(const Column& column, int64_t begin, int64_t count) const;
  Status Split(std::vector<Tensor>& element);
  Status CheckType(int component, const Tensor& value) const;
  int64_t Weight(const Column& column, int64_t begin, int64_t count) const;

  const StreamPlan& plan_;
  std::vector<RowTensor> owned_;
  absl::Span<const RowTensor> components_;  // `owned_`, or the borrowed ones.
  int64_t max_packed_weight_ = RowStore::kMaxPackedWeight;
  int64_t position_ = 0;
  int64_t num_rows_ = 0;
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_STREAM_INPUT_CHUNK_H_
