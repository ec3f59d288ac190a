#ifndef TF_SLIDING_CC_KERNELS_STREAM_INPUT_CHUNK_H_
#define TF_SLIDING_CC_KERNELS_STREAM_INPUT_CHUNK_H_

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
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
  Status Reset(std::vector<Tensor>* element) {
    position_ = num_rows_ = 0;
    components_ = owned_;
    const Status status = Split(*element);
    element->clear();
    if (status.ok())
      num_rows_ = components_[plan_.used_components[0]].num_rows();
    Advance(0);
    return status;
  }

  // Becomes `count` rows, from `begin` on, of tensors that outlive the stream.
  void Borrow(absl::Span<const RowTensor> components, int64_t begin,
              int64_t count) {
    components_ = components;
    position_ = begin;
    num_rows_ = begin + count;
  }

  // Lets go of the borrowed rows that are left, and returns their number.
  int64_t ReturnBorrowed() {
    const int64_t left = borrows() ? remaining() : 0;
    num_rows_ -= left;
    return left;
  }

  absl::Span<const RowTensor> components() const { return components_; }
  int64_t position() const { return position_; }
  int64_t remaining() const { return num_rows_ - position_; }

  // The most rows to store at once, so that stacking them stays in the cache.
  int64_t MaxRowsAtOnce() const {
    int64_t rows = std::min(remaining(), kMaxRowsAtOnce);
    if (rows == 1) return rows;
    // One by one, large rows that no window reads stay out of checkpoints.
    for (size_t i = 0; borrows() && i < plan_.demands.size(); ++i) {
      if (plan_.demands[i].grid > 1 &&
          IsLarge(plan_.selection.columns[i], position_))
        return 1;
    }
    for (const Column& column : plan_.selection.columns) {
      if (!column.stacked() && plan_.open_keys == 1) continue;
      const int64_t row_bytes = components_[column.components[0]].row_size() *
                                column.components.size() *
                                ValueBytes(column.dtype);
      rows = std::min(rows, plan_.open_keys > 1
                                ? plan_.rule.full.span() +
                                      kKeyedBytesAtOnce / (row_bytes + 1)
                                : kStackedBytesAtOnce / (row_bytes + 1) + 1);
    }
    return rows;
  }

  // Stores `count` rows of `column`, from `begin` on, as the rows from
  // `first_row` on.
  Status Store(Allocator* allocator, const Column& column, int64_t begin,
               int64_t count, int64_t first_row, RowStore* store) const {
    const RowTensor& rows = components_[column.components[0]];
    if (!column.stacked() && HoldsInPlace(column, begin, count)) {
      store->Hold(first_row, rows, begin, count);
      return OkStatus();
    }
    // Stacking each row once, here, leaves a window of stacked rows one copy.
    std::optional<TensorShape> stacked;
    if (column.stacked()) {
      for (int i : column.components) {
        if (components_[i].row_shape() != rows.row_shape())
          return UnlikeFields(rows.row_shape(), components_[i].row_shape());
      }
      stacked = rows.row_shape();
      SLIDE_TRY(stacked->AddDimWithStatus(column.components.size()));
    }
    std::byte* room;
    SLIDE_TRY(store->Pack(allocator, first_row, count, column.dtype,
                          stacked ? *stacked : rows.row_shape(),
                          Weight(column, begin, count), &room));
    if (stacked) {
      return column.Stack([&](int i) { return components_[i].row(begin); },
                          count * rows.row_size(), room);
    }
    CopyValues(column.dtype, rows.row(begin), count * rows.row_bytes(), room);
    return OkStatus();
  }

  // Whether `Store` would hold one row of `column` by itself, not in a page.
  bool IsLarge(const Column& column, int64_t row) const {
    return !RowStore::Packs(column.dtype, Weight(column, row, 1));
  }

  void Advance(int64_t count) {
    position_ += count;
    if (remaining() > 0 || borrows()) return;
    for (int i : plan_.used_components) owned_[i].Release();
    for (int i : plan_.static_components) owned_[i].Release();
  }

  Status Save(StateWriter& writer) const {
    SLIDE_TRY(writer.WriteInt(kRowCountKey, remaining()));
    if (remaining() == 0) return OkStatus();
    for (int i : plan_.used_components) {
      SLIDE_TRY(writer.WriteRows(ComponentKey(i), components_[i], position_,
                                 remaining()));
    }
    for (int i : plan_.static_components) {
      SLIDE_TRY(writer.WriteRows(ComponentKey(i), components_[i], 0, 1));
    }
    return OkStatus();
  }

  Status Restore(const StateReader& reader) {
    position_ = num_rows_ = 0;
    components_ = owned_;
    int64_t rows = 0;
    SLIDE_TRY(reader.ReadInt(kRowCountKey, 0, INT64_MAX, &rows));
    if (rows == 0) return OkStatus();
    const auto restore = [&](int i, int64_t count) {
      SLIDE_TRY(
          reader.ReadRows(ComponentKey(i), plan_.row_dtypes[i], &owned_[i]));
      if (components_[i].num_rows() == count) return OkStatus();
      return reader.Damaged(ComponentKey(i), "has ", components_[i].num_rows(),
                            " rows, not ", count);
    };
    for (int i : plan_.used_components) SLIDE_TRY(restore(i, rows));
    for (int i : plan_.static_components) SLIDE_TRY(restore(i, 1));
    num_rows_ = rows;
    return OkStatus();
  }

 private:
  static constexpr char kRowCountKey[] = "chunk.rows";
  static constexpr int64_t kStackedBytesAtOnce = 64 << 10;
  // The rows stored at once are one page, which an open key holds for as long
  // as it needs any row.
  static constexpr int64_t kKeyedBytesAtOnce = 1 << 10;
  // After this many rows, cancellation is polled.
  static constexpr int64_t kMaxRowsAtOnce = 1 << 24;

  static std::string ComponentKey(int component) {
    return absl::StrCat("chunk.component[", component, "]");
  }

  bool borrows() const { return components_.data() != owned_.data(); }
  bool HoldsInPlace(const Column& column, int64_t begin, int64_t count) const {
    if (borrows()) return plan_.open_keys == 1 || IsLarge(column, begin);
    const RowTensor& rows = components_[column.components[0]];
    // Each open key would otherwise keep another chunk alive.
    if (plan_.open_keys > 1 && count < rows.num_rows()) return false;
    return !RowStore::Packs(column.dtype, rows.Weight(begin, count),
                            max_packed_weight_);
  }

  Status Split(std::vector<Tensor>& element) {
    if (element.size() != components_.size()) {
      return InvalidArgument("The input declares ", components_.size(),
                             " components, but gave ", element.size(), ".");
    }
    const bool is_row = plan_.input_elements == InputElements::kRows;
    for (int i : plan_.used_components) {
      SLIDE_TRY(CheckType(i, element[i]));
      if (is_row) {
        owned_[i].SetToRow(std::move(element[i]));
      } else {
        SLIDE_TRY(owned_[i].SetToChunk(std::move(element[i])));
      }
    }
    if (is_row) return OkStatus();
    for (int i : plan_.static_components) {
      SLIDE_TRY(CheckType(i, element[i]));
      owned_[i].SetToRow(std::move(element[i]));
    }
    const int first = plan_.used_components[0];
    const int64_t rows = components_[first].num_rows();
    if (plan_.chunk_rows != StreamPlan::kUnknownRows &&
        rows != plan_.chunk_rows) {
      return InvalidArgument("The input declares chunks of ", plan_.chunk_rows,
                             " rows, but gave one of ", rows, ".");
    }
    for (int i : plan_.used_components) {
      if (components_[i].num_rows() == rows) continue;
      return InvalidArgument(
          "All components of a chunk must have the same number of rows, but "
          "component ",
          first, " has ", rows, " and component ", i, " has ",
          components_[i].num_rows(), ".");
    }
    return OkStatus();
  }

  Status CheckType(int component, const Tensor& value) const {
    if (value.dtype() == plan_.row_dtypes[component]) return OkStatus();
    return InvalidArgument("The input declares component ", component, " as ",
                           DataTypeString(plan_.row_dtypes[component]),
                           ", but gave ", DataTypeString(value.dtype()), ".");
  }

  int64_t Weight(const Column& column, int64_t begin, int64_t count) const {
    int64_t weight = 0;
    for (int i : column.components)
      weight += components_[i].Weight(begin, count);
    return weight;
  }

  const StreamPlan& plan_;
  std::vector<RowTensor> owned_;
  absl::Span<const RowTensor> components_;  // `owned_`, or the borrowed ones.
  int64_t max_packed_weight_ = RowStore::kMaxPackedWeight;
  int64_t position_ = 0;
  int64_t num_rows_ = 0;
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_STREAM_INPUT_CHUNK_H_
