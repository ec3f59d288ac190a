// The first version of the table op, which only stored graphs still call.

#include "cc/core/crc32.h"
#include "cc/kernels/indexed/indexed_dataset.h"
#include "cc/kernels/table/table_plan.h"

namespace tf_sliding {
namespace {

// The entry of the op's `table` that the attribute `name` gives the index
// of, or null for -1.
Status FindEntry(OpKernelContext* ctx, const tensorflow::OpInputList& table,
                 absl::string_view name, const Tensor** entry) {
  int64_t index = 0;
  SLIDE_TRY(GetAttr(ctx, name, &index));
  if (index < -1 || index >= table.size()) {
    return InvalidArgument(name, " names entry ", index, ", but table has ",
                           table.size(), ".");
  }
  *entry = index == -1 ? nullptr : &table[index];
  return OkStatus();
}

Status ParseFirstVersion(OpKernelContext* ctx, TableInputs* inputs) {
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
  FileInputs& files = inputs->files;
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
  std::vector<FileSpec> specs;
  for (int64_t i = 0; i < count; ++i) {
    const tstring& header = texts(2 * i + 1);
    const FileSpec::Checksum checksum{0, static_cast<int64_t>(header.size()),
                                      Crc32({header.data(), header.size()})};
    specs.push_back({texts(2 * i), sizes.values()[i], {checksum}});
  }
  return OpenFileSet(/*id=*/"", specs, &files.files);
}

struct FirstTablePlan final : TablePlan {
  Status Parse(OpKernelContext* ctx, const OpCall& call) {
    TableInputs inputs;
    SLIDE_TRY(ParseFirstVersion(ctx, &inputs));
    return Complete(ctx, call, inputs);
  }
};

REGISTER_KERNEL_BUILDER(
    Name("SlideTableDataset").Device(tensorflow::DEVICE_CPU),
    IndexedDatasetOp<FirstTablePlan>);

}  // namespace
}  // namespace tf_sliding
