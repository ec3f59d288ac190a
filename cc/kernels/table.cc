#include "cc/kernels/table.h"

#include <algorithm>
#include <numeric>

namespace tf_sliding {
namespace {

constexpr char kTable[] = "table";
constexpr char kAnchors[] = "anchors";
constexpr char kRunEnds[] = "run_ends";
constexpr char kSeed[] = "seed";
constexpr char kShuffle[] = "shuffle";

Status ParseVector(tensorflow::OpKernelContext* ctx, absl::string_view name,
                   Tensor* vector) {
  const Tensor* input;
  TF_RETURN_IF_ERROR(ctx->input(name, &input));
  *vector = *input;
  if (vector->dims() == 1) return OkStatus();
  return InvalidArgument(name, " must be a vector, got shape ",
                         vector->shape().DebugString(), ".");
}

absl::Span<const int64_t> ValuesOf(const Tensor& vector) {
  return absl::MakeConstSpan(vector.unaligned_flat<int64_t>().data(),
                             vector.NumElements());
}

uint64_t Digest(absl::Span<const int64_t> values) {
  uint64_t digest = 0;
  for (int64_t value : values) digest = Scramble(digest ^ value);
  return digest;
}

}  // namespace

Status Table::Parse(tensorflow::OpKernelContext* ctx, const OpCall& call,
                    Table* table) {
  TF_RETURN_IF_ERROR(Batching::Parse(ctx, &table->batching_));
  TF_RETURN_IF_ERROR(GetAttr(ctx, kShuffle, &table->shuffle_));
  TF_RETURN_IF_ERROR(
      tensorflow::data::ParseScalarArgument(ctx, kSeed, &table->seed_));
  TF_RETURN_IF_ERROR(ParseVector(ctx, kAnchors, &table->anchors_));
  TF_RETURN_IF_ERROR(ParseVector(ctx, kRunEnds, &table->run_ends_));

  tensorflow::OpInputList components;
  TF_RETURN_IF_ERROR(ctx->input_list(kTable, &components));
  DataTypeVector dtypes;
  for (const Tensor& component : components) {
    dtypes.push_back(component.dtype());
  }
  Selection& selection = table->selection_;
  TF_RETURN_IF_ERROR(
      Selection::Parse(ctx, dtypes, call.output_dtypes(), &selection));
  TF_RETURN_IF_ERROR(
      selection.CheckOutputs(call.output_dtypes(), call.output_shapes()));
  TF_RETURN_IF_ERROR(table->CheckIndex());

  for (const Column& column : selection.columns) {
    if (column.stacked()) {
      return InvalidArgument(
          "The components of a table must be stacked beforehand.");
    }
    RowTensor rows;
    TF_RETURN_IF_ERROR(rows.SetToChunk(components[column.components[0]]));
    if (rows.num_rows() != table->num_rows()) {
      return InvalidArgument(
          "Component ", column.components[0], " has ", rows.num_rows(),
          " rows, but the last run ends at ", table->num_rows(), ".");
    }
    table->stores_.emplace_back().Hold(0, rows, 0, rows.num_rows());
  }
  return OkStatus();
}

// Checks that every window lies in its run, as far as it must.
Status Table::CheckIndex() const {
  const Reach required = selection_.Anchors(1).required;
  const absl::Span<const int64_t> all_anchors = anchors();
  auto anchor = all_anchors.begin();
  int64_t begin = 0;
  for (int64_t end : run_ends()) {
    if (end <= begin || end > kMaxRunRows) {
      return InvalidArgument(kRunEnds,
                             " must increase from above 0 to at most ",
                             kMaxRunRows, ", got ", end, " after ", begin, ".");
    }
    int64_t least = begin - required.lowest;
    for (; anchor != all_anchors.end() && *anchor >= least &&
           *anchor < end - required.highest;
         ++anchor) {
      least = *anchor + 1;
    }
    begin = end;
  }
  if (anchor == all_anchors.end()) return OkStatus();
  return InvalidArgument("Anchor ", *anchor,
                         " is out of order, or its window leaves its run.");
}

absl::Span<const int64_t> Table::anchors() const { return ValuesOf(anchors_); }

absl::Span<const int64_t> Table::run_ends() const {
  return ValuesOf(run_ends_);
}

ArgumentList Table::Describe() const {
  ArgumentList arguments = {absl::StrCat(kShuffle, "=", int{shuffle_}),
                            absl::StrCat(kSeed, "=", shuffle_ ? seed_ : 0)};
  batching_.Describe(&arguments);
  selection_.Describe(&arguments);
  arguments.push_back(absl::StrCat("rows=", num_rows()));
  arguments.push_back(absl::StrCat("windows=", num_windows()));
  arguments.push_back(absl::StrCat("digest of anchors=", Digest(anchors())));
  arguments.push_back(absl::StrCat("digest of runs=", Digest(run_ends())));
  return arguments;
}

Status TableReader::Read(const Resources& resources, int64_t epoch,
                         int64_t position, int64_t count,
                         std::vector<Tensor>* element) {
  if (count < table_.batching_.size && table_.batching_.drop_short) {
    return OkStatus();
  }
  if (table_.shuffle_ && epoch != epoch_) {
    order_.emplace(table_.num_windows(), table_.seed_, epoch);
    epoch_ = epoch;
  }
  builder_.Expect(count, /*last=*/true);
  for (int64_t done = 0, used; done < count; done += used) {
    ListWindows(position + done,
                std::min(count - done, ElementBuilder::kMaxWindowsPerAdd));
    TF_RETURN_IF_ERROR(builder_.Add(resources, table_.selection_,
                                    table_.stores_, windows_, &used));
  }
  return builder_.Finish(resources, element);
}

void TableReader::ListWindows(int64_t position, int64_t count) {
  indices_.resize(count);
  std::iota(indices_.begin(), indices_.end(), position);
  if (order_) order_->Apply(indices_.data(), count);

  const int64_t* anchors = table_.anchors().data();
  const int64_t num_rows = table_.num_rows();
  windows_.resize(count);
  for (int64_t i = 0; i < count; ++i) {
    windows_[i] = {anchors[indices_[i]], 0, num_rows};
  }
  // Unless it pads or masks, a window is known to lie in its run.
  if (!table_.selection_.ReadsPastEdges()) return;
  const absl::Span<const int64_t> ends = table_.run_ends();
  for (Window& window : windows_) {
    const auto end = std::upper_bound(ends.begin(), ends.end(), window.anchor);
    window.run_begin = end == ends.begin() ? 0 : end[-1];
    window.run_end = *end;
  }
}

}  // namespace tf_sliding
