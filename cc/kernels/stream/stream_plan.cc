#include "cc/kernels/stream/stream_plan.h"

#include <algorithm>
#include <set>
#include <string>

#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"

namespace tf_sliding {
namespace {

constexpr char kWindowSize[] = "window_size";
constexpr char kWindowShift[] = "window_shift";
constexpr char kWindowStride[] = "window_stride";
constexpr char kInputElements[] = "input_elements";
constexpr char kChunkRows[] = "chunk_rows";
constexpr char kDropRemainder[] = "drop_remainder";
constexpr char kLookback[] = "lookback";
constexpr char kOpenKeys[] = "open_keys";
constexpr char kShuffleRows[] = "shuffle_rows";
constexpr char kShuffleSeed[] = "seed";
constexpr char kStaticComponents[] = "static_components";

Status ParsePositive(OpKernelContext* ctx, absl::string_view name,
                     int64_t* value) {
  SLIDE_TRY(ParseScalarArgument(ctx, name, value));
  if (*value > 0) return OkStatus();
  return InvalidArgument(name, " must be greater than zero, got ", *value, ".");
}

// Sets the selection and the anchor rule.
Status ParseWindow(OpKernelContext* ctx, const OpCall& call, StreamPlan* plan) {
  int64_t size = 0, shift = 0, stride = 0, num_reads = 0;
  SLIDE_TRY(ParsePositive(ctx, kWindowSize, &size));
  SLIDE_TRY(ParsePositive(ctx, kWindowShift, &shift));
  SLIDE_TRY(ParsePositive(ctx, kWindowStride, &stride));
  SLIDE_TRY(GetAttr(ctx, "num_reads", &num_reads));
  SLIDE_TRY(GetAttr(ctx, kDropRemainder, &plan->drop_remainder));
  if (!plan->drop_remainder && (num_reads > 0 || plan->batching.adds_axis)) {
    return InvalidArgument(kDropRemainder,
                           " must be true with reads or with batches.");
  }
  if (num_reads == 0) {
    SLIDE_TRY(
        Selection::Plain(plan->row_dtypes, size, stride, &plan->selection));
  } else if (size == 1 && stride == 1) {
    SLIDE_TRY(Selection::Parse(ctx, plan->row_dtypes, call.output_dtypes(),
                               &plan->selection));
  } else {
    return InvalidArgument(kWindowSize, " and ", kWindowStride,
                           " must be 1 with reads, got ", size, " and ", stride,
                           ".");
  }
  plan->rule = plan->selection.Anchors(shift);
  if (!plan->drop_remainder) plan->rule.required = Reach();
  return plan->selection.CheckOutputs(call.output_dtypes(),
                                      call.output_shapes());
}

Status ParseShuffle(OpKernelContext* ctx, StreamPlan* plan) {
  if (ctx->op_kernel().type_string() != StreamPlan::kShuffleOp)
    return OkStatus();
  if (!plan->drop_remainder)
    return InvalidArgument(kDropRemainder, " must be true with a shuffle.");
  SLIDE_TRY(ParsePositive(ctx, kShuffleRows, &plan->shuffle_rows));
  // No memory holds as many, and the buffer's row numbers then cannot overflow.
  plan->shuffle_rows = std::min(plan->shuffle_rows, kMaxRunRows / 4);
  return ParseScalarArgument(ctx, kShuffleSeed, &plan->seed);
}

Status ParseOpenKeys(OpKernelContext* ctx, StreamPlan* plan) {
  SLIDE_TRY(GetAttr(ctx, kOpenKeys, &plan->open_keys));
  const bool may_have_several = !plan->run_fields.keys.empty() &&
                                plan->drop_remainder &&
                                plan->input_elements != InputElements::kRuns;
  if (plan->open_keys == 1 || (plan->open_keys > 1 && may_have_several))
    return OkStatus();
  return InvalidArgument(kOpenKeys, " is ", plan->open_keys,
                         ". It must be positive, and 1 with no key, with short "
                         "windows or with chunks that are runs.");
}

Status ParseLookback(OpKernelContext* ctx, StreamPlan* plan,
                     std::string* text) {
  SLIDE_TRY(GetAttr(ctx, kLookback, text));
  if (text->empty()) return OkStatus();
  int64_t whole = 0;
  double real = -1;
  const int time = plan->run_fields.time;
  if (!absl::SimpleAtod(*text, &real) || !(real >= 0) ||
      time == RunFields::kNone || !plan->drop_remainder) {
    return InvalidArgument(kLookback,
                           " must be a number of at least 0, and needs a time "
                           "and whole windows. Got ",
                           *text, ".");
  }
  plan->lookback = absl::SimpleAtoi(*text, &whole) ? MaxGap::FromInteger(whole)
                                                   : MaxGap::FromReal(real);
  plan->selection.columns.push_back({{time}, plan->row_dtypes[time], {}});
  plan->selection.columns.back().is_time = true;
  return OkStatus();
}

Status ParseStatic(OpKernelContext* ctx, StreamPlan* plan) {
  std::vector<int> listed;
  SLIDE_TRY(GetAttr(ctx, kStaticComponents, &listed));
  if (listed.empty()) return OkStatus();
  const std::set<int> statics(listed.begin(), listed.end());
  const auto count_static = [&](const std::vector<int>& components) -> size_t {
    return std::count_if(components.begin(), components.end(),
                         [&](int i) { return statics.count(i) > 0; });
  };
  for (int i : statics)
    SLIDE_TRY(CheckComponent(kStaticComponents, i, plan->row_dtypes));
  plan->static_components.assign(statics.begin(), statics.end());

  bool fits = plan->input_elements == InputElements::kRuns &&
              plan->drop_remainder &&
              count_static(plan->run_fields.Components()) == 0;
  bool has_rows = !plan->run_fields.empty();
  for (const Read& read : plan->selection.reads) {
    for (int index : read.sources) {
      Column& column = plan->selection.columns[index];
      column.is_static = count_static(column.components) > 0;
      has_rows |= !column.is_static;
      fits &= column.is_static ==
              plan->selection.columns[read.sources[0]].is_static;
      fits &= !column.is_static ||
              (count_static(column.components) == column.components.size() &&
               !read.adds_axis && read.offsets.reach().lowest == 0 &&
               read.pad == Pad::kNone);
    }
  }
  if (fits && has_rows) return OkStatus();
  return InvalidArgument(
      kStaticComponents,
      " need chunks that are runs, and another component that has rows. They "
      "are read only at the offset 0, with no padding, and mark no runs.");
}

void Derive(StreamPlan* plan) {
  const std::vector<int> run_components = plan->run_fields.Components();
  std::set<int> used(run_components.begin(), run_components.end());
  for (const Column& column : plan->selection.columns) {
    if (!column.is_static)
      used.insert(column.components.begin(), column.components.end());
    plan->demands.push_back(
        plan->selection.Demand(plan->demands.size(), plan->rule.shift));
  }
  if (plan->lookback) plan->demands.back() = {plan->rule.full.lowest, 1};
  // Masks alone read nothing, but a chunk must still say how many rows it has.
  if (used.empty()) used.insert(0);
  plan->used_components.assign(used.begin(), used.end());
  plan->collects_batch =
      plan->open_keys == 1 &&
      std::all_of(plan->selection.reads.begin(), plan->selection.reads.end(),
                  [&](const Read& read) {
                    return plan->rule.shift <= read.offsets.size() ||
                           (!read.is_mask() &&
                            plan->selection.columns[read.sources[0]].is_static);
                  });
}

}  // namespace

Status StreamPlan::Parse(OpKernelContext* ctx, const OpCall& call,
                         const DataTypeVector& row_dtypes, StreamPlan* plan) {
  plan->row_dtypes = row_dtypes;
  std::string elements;
  SLIDE_TRY(GetAttr(ctx, kInputElements, &elements));
  if (elements != "rows") {
    plan->input_elements =
        elements == "runs" ? InputElements::kRuns : InputElements::kChunks;
    SLIDE_TRY(GetAttr(ctx, kChunkRows, &plan->chunk_rows));
  }
  if (plan->chunk_rows < kUnknownRows || plan->chunk_rows > kMaxRunRows) {
    return InvalidArgument(kChunkRows, " is out of range: ", plan->chunk_rows,
                           ".");
  }
  SLIDE_TRY(GetAttr(ctx, "workers_differ", &plan->workers_differ));
  SLIDE_TRY(Batching::Parse(ctx, &plan->batching));
  SLIDE_TRY(plan->run_fields.Parse(ctx, row_dtypes));
  SLIDE_TRY(ParseWindow(ctx, call, plan));
  SLIDE_TRY(ParseShuffle(ctx, plan));
  SLIDE_TRY(ParseOpenKeys(ctx, plan));
  SLIDE_TRY(ParseStatic(ctx, plan));
  std::string lookback;
  SLIDE_TRY(ParseLookback(ctx, plan, &lookback));
  Derive(plan);

  ArgumentList arguments = {
      absl::StrCat(kWindowShift, "=", plan->rule.shift),
      absl::StrCat(kInputElements, "=", elements),
      absl::StrCat(kDropRemainder, "=", int{plan->drop_remainder})};
  plan->batching.Describe(&arguments);
  plan->run_fields.Describe(&arguments);
  plan->selection.Describe(&arguments);
  if (plan->shuffle_rows > 0 || plan->open_keys > 1 ||
      !plan->static_components.empty()) {
    plan->format = 2;
    arguments.insert(
        arguments.end(),
        {absl::StrCat(kShuffleRows, "=", plan->shuffle_rows),
         absl::StrCat(kShuffleSeed, "=", plan->seed),
         absl::StrCat(kOpenKeys, "=", plan->open_keys),
         absl::StrCat(kStaticComponents, "=[",
                      absl::StrJoin(plan->static_components, ","), "]")});
  }
  if (plan->lookback) {
    plan->format = 3;
    arguments.push_back(absl::StrCat(kLookback, "=", lookback));
  }
  plan->arguments = EncodeArguments(arguments);
  return OkStatus();
}

int64_t StreamPlan::Cardinality(int64_t elements) const {
  const int64_t rows_each =
      input_elements == InputElements::kRows ? 1 : chunk_rows;
  if (elements == 0 || rows_each == 0) return 0;
  if (rows_each == kUnknownRows) return data::kUnknownCardinality;
  const bool runs = input_elements == InputElements::kRuns;
  if (runs && rule.WindowsIn(rows_each) == 0) return 0;
  if (elements == data::kUnknownCardinality) return data::kUnknownCardinality;
  // Only the times can say which windows these would drop.
  if (lookback && rule.required.lowest < 0) return data::kUnknownCardinality;

  // With every offset padded, even a run of one row has a window.
  const bool no_run_is_too_short = rule.required.span() == 1;
  if (elements == data::kInfiniteCardinality) {
    return no_run_is_too_short || !run_fields.CanSplit()
               ? data::kInfiniteCardinality
               : data::kUnknownCardinality;
  }
  if (elements > kMaxRunRows / rows_each) return data::kUnknownCardinality;
  const int64_t windows = runs ? elements * rule.WindowsIn(rows_each)
                               : rule.WindowsIn(elements * rows_each);
  const bool boundaries_matter = run_fields.CanSplit() && windows > 0 &&
                                 !(no_run_is_too_short && rule.shift == 1);
  return boundaries_matter ? data::kUnknownCardinality
                           : batching.Count(windows);
}

bool StreamPlan::AcceptsAll(absl::Span<const RowTensor> rows) const {
  for (const Column& column : selection.columns) {
    for (int i : column.components) {
      if (rows[i].row_shape() != rows[column.components[0]].row_shape())
        return false;
    }
  }
  return run_fields.CheckShapes(rows).ok();
}

Status StreamPlan::ShortSelection(const Window& window,
                                  Selection* short_selection) const {
  const int64_t stride =
      selection.reads.front().offsets.ranges().front().stride;
  const int64_t size = (window.run_end - window.anchor - 1) / stride + 1;
  return Selection::Plain(row_dtypes, size, stride, short_selection);
}

}  // namespace tf_sliding
