#include "cc/kernels/table/table_inputs.h"

#include "cc/core/crc32.h"
#include "cc/kernels/common/op_call.h"
#include "cc/kernels/files/file_inputs.h"

namespace tf_sliding {
namespace {

// The entry of the first op's `table` that the attribute `name` gives the index
// of, or null for -1.
Status FindEntry(tensorflow::OpKernelContext* ctx,
                 const tensorflow::OpInputList& table, absl::string_view name,
                 const Tensor** entry) {
  int64_t index = 0;
  SLIDE_TRY(GetAttr(ctx, name, &index));
  if (index < -1 || index >= table.size()) {
    return InvalidArgument(name, " names entry ", index, ", but table has ",
                           table.size(), ".");
  }
  *entry = index == -1 ? nullptr : &table[index];
  return OkStatus();
}

Status ParseFirstVersion(tensorflow::OpKernelContext* ctx,
                         TableInputs* inputs) {
  SLIDE_TRY(ctx->input_list("table", &inputs->components));
  const auto parse = [&](absl::string_view name, IntVector* vector) {
    const Tensor* entry = nullptr;
    SLIDE_TRY(FindEntry(ctx, inputs->components, name, &entry));
    return entry ? vector->Set(name, *entry) : OkStatus();
  };
  SLIDE_TRY(parse("group_ends_entry", &inputs->order.group_ends));
  SLIDE_TRY(parse("ticket_ends_entry", &inputs->order.cumulative_weights));
  SLIDE_TRY(inputs->order.ParseBasic(ctx));

  const Tensor* names = nullptr;
  SLIDE_TRY(FindEntry(ctx, inputs->components, "files_entry", &names));
  if (names == nullptr) return OkStatus();
  FileInputs& files = inputs->files.emplace();
  files.numbers_per_piece = 7;  // They have no origin or strides.
  IntVector sizes;
  SLIDE_TRY(parse("file_sizes_entry", &sizes));
  SLIDE_TRY(parse("pieces_entry", &files.pieces));
  const int64_t count = sizes.values().size();
  if (names->dtype() != tensorflow::DT_STRING ||
      names->shape() != TensorShape({count, 2})) {
    return InvalidArgument(
        "files_entry must name a path and a header for each of ", count,
        " sizes, got ", DataTypeString(names->dtype()), " of shape ",
        names->shape().DebugString(), ".");
  }
  const auto texts = names->unaligned_flat<tstring>();
  for (int64_t i = 0; i < count; ++i) {
    const tstring& header = texts(2 * i + 1);
    const FileSpec::Checksum checksum{0, static_cast<int64_t>(header.size()),
                                      Crc32({header.data(), header.size()})};
    files.specs.push_back({texts(2 * i), sizes.values()[i], {checksum}});
  }
  return OkStatus();
}

}  // namespace

Status TableInputs::Parse(tensorflow::OpKernelContext* ctx,
                          TableInputs* inputs) {
  if (ctx->op_kernel().type_string() == kFirstOp)
    return ParseFirstVersion(ctx, inputs);
  SLIDE_TRY(ctx->input_list("components", &inputs->components));
  SLIDE_TRY(inputs->order.Parse(ctx));
  SLIDE_TRY(GetAttr(ctx, "lane_shift", &inputs->lane_shift));
  SLIDE_TRY(GetAttr(ctx, "part", &inputs->part));
  SLIDE_TRY(GetAttr(ctx, "anchor_overshoot", &inputs->anchor_overshoot));
  const Tensor* history;
  SLIDE_TRY(ctx->input("history", &history));
  inputs->history = *history;
  bool in_files = false;
  SLIDE_TRY(GetAttr(ctx, "in_files", &in_files));
  if (!in_files) return OkStatus();
  FileInputs& files = inputs->files.emplace();
  SLIDE_TRY(IntVector::Parse(ctx, "pieces", &files.pieces));
  SLIDE_TRY(IntVector::Parse(ctx, "row_strides", &files.row_strides));
  SLIDE_TRY(IntVector::Parse(ctx, "table_ends", &files.table_ends));
  SLIDE_TRY(GetAttr(ctx, "static_components", &files.static_components));
  SLIDE_TRY(GetAttr(ctx, kFileSetId, &files.id));
  return ParseFileSpecs(ctx, &files.specs);
}

}  // namespace tf_sliding
