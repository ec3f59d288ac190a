#include "cc/kernels/element/selection.h"

#include <numeric>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/str_join.h"
#include "cc/kernels/common/op_call.h"

namespace tf_sliding {
namespace {

constexpr char kReadComponents[] = "read_components";
constexpr char kReadOffsets[] = "read_offsets";
constexpr char kBatchSize[] = "batch_size";
constexpr char kDropShortBatch[] = "drop_short_batch";
constexpr char kBatched[] = "batched";

Status ParseOffsets(const Tensor& tensor, std::optional<Offsets>* offsets) {
  const auto values = tensor.unaligned_flat<int64_t>();
  std::vector<OffsetRange> ranges;
  if (tensor.dims() == 0) {
    ranges.push_back({values(0), 1, 1});
  } else if (tensor.dims() == 2 && tensor.dim_size(1) == 3) {
    for (int64_t i = 0; i < values.size(); i += 3) {
      ranges.push_back({values(i), values(i + 1), values(i + 2)});
    }
  } else {
    return InvalidArgument(kReadOffsets, " must have shape [] or [n,3], got ",
                           tensor.shape().DebugString(), ".");
  }
  *offsets = Offsets::Make(std::move(ranges));
  if (!*offsets) {
    return InvalidArgument(kReadOffsets, " must hold 1 to ", kMaxSpan,
                           " offsets that span at most as many rows, got ",
                           tensor.SummarizeValue(12), ".");
  }
  return OkStatus();
}

int FindOrAdd(Column column, std::vector<Column>& columns) {
  for (size_t i = 0; i < columns.size(); ++i) {
    if (columns[i].components == column.components &&
        columns[i].dtype == column.dtype &&
        columns[i].stacked() == column.stacked()) {
      return i;
    }
  }
  columns.push_back(std::move(column));
  return columns.size() - 1;
}

// Stacks `components` as `dtype`, which they must promote to.
Status MakeStack(std::vector<int> components, const DataTypeVector& row_dtypes,
                 DataType dtype, bool exact, Column* column) {
  *column = {std::move(components), dtype, {}};
  for (int component : column->components) {
    const DataType from = row_dtypes[component];
    column->widens_floats |= from != dtype && from != tensorflow::DT_BOOL &&
                             !tensorflow::DataTypeIsInteger(from);
    if (column->promotions.emplace_back(FindPromotion(from, dtype, exact)))
      continue;
    return InvalidArgument("Cannot stack component ", component, " of type ",
                           DataTypeString(from), " as ", DataTypeString(dtype),
                           ".");
  }
  return OkStatus();
}

// Finds or adds the columns of `read`, whose `dtype` is as yet the output's.
Status ParseSources(const Tensor& tensor, const DataTypeVector& row_dtypes,
                    bool converts, bool exact, Read* read,
                    std::vector<Column>& columns) {
  if (tensor.dims() > 1) {
    return InvalidArgument(kReadComponents, " must have rank 0 or 1, got ",
                           tensor.shape().DebugString(), ".");
  }
  std::vector<int> components;
  bool have_one_type = true;
  for (int64_t i = 0; i < tensor.NumElements(); ++i) {
    const int64_t component = tensor.unaligned_flat<int64_t>()(i);
    SLIDE_TRY(CheckComponent(kReadComponents, component, row_dtypes));
    components.push_back(component);
    have_one_type &= row_dtypes[component] == row_dtypes[components[0]];
  }
  if (components.empty()) {
    read->dtype = tensorflow::DT_BOOL;
    return OkStatus();
  }
  // By way of a common type, a value could be rounded twice.
  if (tensor.dims() == 0 || (converts && !have_one_type)) {
    for (int i : components)
      read->sources.push_back(FindOrAdd({{i}, row_dtypes[i], {}}, columns));
  } else {
    Column column;
    SLIDE_TRY(MakeStack(components, row_dtypes,
                        converts ? row_dtypes[components[0]] : read->dtype,
                        exact, &column));
    read->sources = {FindOrAdd(std::move(column), columns)};
  }
  if (!converts) {
    read->dtype = columns[read->sources[0]].dtype;
    return OkStatus();
  }
  for (int i : read->sources) {
    if (read->converters.emplace_back(
            FindConverter(columns[i].dtype, read->dtype)))
      continue;
    return InvalidArgument("Cannot convert ", DataTypeString(columns[i].dtype),
                           " to ", DataTypeString(read->dtype), ".");
  }
  return OkStatus();
}

// An attribute with one entry for each read, or with none for `fallback`.
template <typename T>
Status GetForEachRead(OpKernelContext* ctx, absl::string_view name,
                      size_t num_reads, T fallback, std::vector<T>* values) {
  if (ctx->op_kernel().def().attr().count(std::string(name)))
    SLIDE_TRY(GetAttr(ctx, name, values));
  if (values->empty()) values->assign(num_reads, fallback);
  if (values->size() == num_reads) return OkStatus();
  return InvalidArgument(name, " needs an entry for each of ", num_reads,
                         " reads, got ", values->size(), ".");
}

// By its bytes, because TensorFlow's way to print a value may change.
std::string DescribePad(const Read& read) {
  if (read.pad != Pad::kValue) return read.pad == Pad::kEdge ? "edge" : "none";
  absl::string_view bytes;
  if (IsPlain(read.pad_value.dtype())) {
    bytes = read.pad_value.tensor_data();
  } else if (read.pad_value.dtype() == tensorflow::DT_STRING) {
    bytes = read.pad_value.unaligned_flat<tstring>()(0);
  }
  const std::vector<uint8_t> numbers(bytes.begin(), bytes.end());
  return absl::StrCat("bytes(", absl::StrJoin(numbers, ","), ")");
}

}  // namespace

Status Selection::Plain(const DataTypeVector& row_dtypes, int64_t size,
                        int64_t stride, Selection* selection) {
  const std::optional<Offsets> offsets = Offsets::Make({{0, size, stride}});
  if (!offsets) {
    return InvalidArgument("A window may span at most ", kMaxSpan,
                           " rows, but window_size is ", size,
                           " and window_stride is ", stride, ".");
  }
  *selection = {};
  for (int i = 0; i < static_cast<int>(row_dtypes.size()); ++i) {
    selection->columns.push_back({{i}, row_dtypes[i], {}});
    selection->reads.push_back({{i}, *offsets, row_dtypes[i]});
  }
  return OkStatus();
}

Status Selection::Parse(OpKernelContext* ctx, const DataTypeVector& row_dtypes,
                        const DataTypeVector& output_dtypes,
                        Selection* selection) {
  tensorflow::OpInputList components, offset_tensors, pad_values;
  SLIDE_TRY(ctx->input_list(kReadComponents, &components));
  SLIDE_TRY(ctx->input_list(kReadOffsets, &offset_tensors));
  SLIDE_TRY(ctx->input_list("pad_values", &pad_values));
  std::vector<std::string> pad_modes;
  SLIDE_TRY(GetAttr(ctx, "pad_modes", &pad_modes));
  const size_t num_reads = components.size();
  if (pad_modes.size() != num_reads || output_dtypes.size() != num_reads ||
      std::count(pad_modes.begin(), pad_modes.end(), "value") !=
          pad_values.size()) {
    return InvalidArgument("Each of the ", num_reads,
                           " reads needs an output, a pad mode and, "
                           "under 'value', a pad value, but there are ",
                           output_dtypes.size(), " outputs, the modes [",
                           absl::StrJoin(pad_modes, ","), "] and ",
                           pad_values.size(), " values.");
  }

  std::vector<std::string> pad_sides;
  std::vector<bool> converts;
  SLIDE_TRY(GetForEachRead<std::string>(ctx, "pad_sides", num_reads, "both",
                                        &pad_sides));
  SLIDE_TRY(GetForEachRead(ctx, "converts", num_reads, false, &converts));
  const bool check_lists = AttrOrZero<bool>(ctx, "check_lists");

  int next_pad_value = 0;
  for (size_t i = 0; i < num_reads; ++i) {
    std::optional<Offsets> offsets;
    SLIDE_TRY(ParseOffsets(offset_tensors[i], &offsets));
    Read read{{},
              *std::move(offsets),
              output_dtypes[i],
              offset_tensors[i].dims() > 0};
    SLIDE_TRY(ParseSources(components[i], row_dtypes, converts[i], check_lists,
                           &read, selection->columns));
    read.pads_before = pad_sides[i] != "after";
    read.pads_after = pad_sides[i] != "before";
    if (pad_modes[i] == "edge") read.pad = Pad::kEdge;
    if (pad_modes[i] == "value") {
      read.pad = Pad::kValue;
      read.pad_value = pad_values[next_pad_value++];
      if (read.pad_value.dtype() != output_dtypes[i] ||
          read.pad_value.NumElements() == 0) {
        return InvalidArgument(
            "Output ", i, " of type ", DataTypeString(output_dtypes[i]),
            " cannot be padded with a ", DataTypeString(read.pad_value.dtype()),
            " tensor of shape ", read.pad_value.shape().DebugString(), ".");
      }
    }
    selection->reads.push_back(std::move(read));
  }
  const int64_t span = selection->Anchors(1).full.span();
  if (span > kMaxSpan) {
    return InvalidArgument("A window may span at most ", kMaxSpan,
                           " rows, but the offsets span ", span, ".");
  }
  return OkStatus();
}

Status Selection::CheckOutputs(
    const DataTypeVector& output_dtypes,
    const std::vector<PartialTensorShape>& shapes) const {
  DataTypeVector dtypes;
  for (const Read& read : reads) {
    dtypes.push_back(read.dtype);
    if (ValueBytes(dtypes.back()) == 0) {
      return InvalidArgument("Cannot make windows of type ",
                             DataTypeString(dtypes.back()), ".");
    }
  }
  if (dtypes != output_dtypes || shapes.size() != dtypes.size()) {
    return InvalidArgument(
        "The windows have the types [",
        tensorflow::DataTypeVectorString(dtypes), "], but output_types is [",
        tensorflow::DataTypeVectorString(output_dtypes), "] and there are ",
        shapes.size(), " output_shapes.");
  }
  return OkStatus();
}

AnchorRule Selection::Anchors(int64_t shift) const {
  AnchorRule rule;
  rule.shift = shift;
  for (const Read& read : reads) {
    const Reach reach = read.offsets.reach();
    rule.full.Include(reach);
    const bool unpadded = read.must_be_inside();
    rule.required.Include({unpadded || !read.pads_before ? reach.lowest : 0,
                           unpadded || !read.pads_after ? reach.highest : 0});
  }
  return rule;
}

RowDemand Selection::Demand(int column, int64_t shift) const {
  RowDemand demand{INT64_MAX, shift};
  for (const Read& read : reads) {
    if (!read.Uses(column)) continue;
    demand.lowest = std::min(demand.lowest, read.offsets.reach().lowest);
    // Any row may turn out to be an edge, and the anchor gives a pad its shape.
    if (read.pad != Pad::kNone) {
      demand = {std::min<int64_t>(demand.lowest, 0), 1};
    }
  }
  for (const Read& read : reads) {
    if (!read.Uses(column)) continue;
    demand.grid = std::gcd(demand.grid, read.offsets.Grid(demand.lowest));
  }
  return demand;
}

bool Selection::NeedsRuns() const {
  return !std::all_of(reads.begin(), reads.end(),
                      [](const Read& read) { return read.must_be_inside(); }) ||
         std::any_of(columns.begin(), columns.end(),
                     [](const Column& column) { return column.is_static; });
}

void Selection::Describe(ArgumentList* arguments) const {
  const auto format_range = [](std::string* out, const OffsetRange& range) {
    absl::StrAppend(out, range.count, " from ", range.first, " by ",
                    range.stride);
  };
  for (size_t i = 0; i < reads.size(); ++i) {
    const Read& read = reads[i];
    std::string source = read.is_mask() ? "mask" : "";
    for (int index : read.sources) {
      const Column& column = columns[index];
      absl::StrAppend(&source, source.empty() ? "" : " and ",
                      DataTypeString(column.dtype),
                      column.stacked() ? " stack of " : " component ",
                      absl::StrJoin(column.components, ","));
    }
    if (read.converts())
      absl::StrAppend(&source, " as ", DataTypeString(read.dtype));
    arguments->push_back(absl::StrCat("read[", i, "]=", source));
    arguments->push_back(absl::StrCat(
        "offsets[", i, "]=",
        read.adds_axis
            ? absl::StrJoin(read.offsets.ranges(), ", ", format_range)
            : absl::StrCat(read.offsets.reach().lowest)));
    arguments->push_back(absl::StrCat("pad[", i, "]=", DescribePad(read),
                                      read.pads_before ? "" : " after",
                                      read.pads_after ? "" : " before"));
  }
}

Status Batching::Parse(OpKernelContext* ctx, Batching* batching) {
  SLIDE_TRY(GetAttr(ctx, kBatched, &batching->adds_axis));
  SLIDE_TRY(ParseScalarArgument(ctx, kBatchSize, &batching->size));
  SLIDE_TRY(ParseScalarArgument(ctx, kDropShortBatch, &batching->drop_short));
  batching->as_stock = AttrOrZero<bool>(ctx, "as_stock_batch");
  if (batching->size < 1) {
    // The first sentence is that of `Dataset.batch`, which callers match on.
    return InvalidArgument("Batch size must be greater than zero. Got ",
                           batching->size, ".");
  }
  if (!batching->adds_axis && batching->size != 1) {
    return InvalidArgument(kBatchSize, " must be 1 unless ", kBatched,
                           " is set, got ", batching->size, ".");
  }
  return OkStatus();
}

void Batching::Describe(ArgumentList* arguments) const {
  if (as_stock) return Batching().Describe(arguments);
  arguments->push_back(adds_axis ? absl::StrCat(kBatchSize, "=", size)
                                 : absl::StrCat(kBatchSize, "=none"));
  arguments->push_back(absl::StrCat(kDropShortBatch, "=", int{drop_short}));
}

}  // namespace tf_sliding
