#include "cc/kernels/table/table_plan.h"

#include "cc/kernels/indexed/indexed_dataset.h"

namespace tf_sliding {

Status TablePlan::Parse(OpKernelContext* ctx, const OpCall& call) {
  TableInputs inputs;
  SLIDE_TRY(ctx->input_list("components", &inputs.components));
  SLIDE_TRY(inputs.order.Parse(ctx));
  if (inputs.order.lanes > 0)
    SLIDE_TRY(GetAttr(ctx, "lane_shift", &lane_shift.emplace()));
  SLIDE_TRY(GetAttr(ctx, "part", &part));
  const Tensor* history;
  SLIDE_TRY(ctx->input("history", &history));
  inputs.history = *history;
  if (AttrOrZero<bool>(ctx, "in_files")) {
    FileInputs& files = inputs.files;
    SLIDE_TRY(IntVector::Parse(ctx, "pieces", &files.pieces));
    SLIDE_TRY(IntVector::Parse(ctx, "row_strides", &files.row_strides));
    SLIDE_TRY(IntVector::Parse(ctx, "table_ends", &files.table_ends));
    SLIDE_TRY(GetAttr(ctx, "static_components", &files.static_components));
    SLIDE_TRY(OpenFileSet(ctx, &files.files));
  }
  return Complete(ctx, call, inputs);
}

Status TablePlan::Complete(OpKernelContext* ctx, const OpCall& call,
                           const TableInputs& inputs) {
  DataTypeVector dtypes;
  for (const Tensor& component : inputs.components) {
    dtypes.push_back(component.dtype());
  }
  DataTypeVector output_dtypes = call.output_dtypes();
  std::vector<PartialTensorShape> output_shapes = call.output_shapes();
  if (const int64_t lanes = inputs.order.lanes; lanes > 0) {
    if (output_dtypes.back() != tensorflow::DT_BOOL || batching.size != lanes) {
      return InvalidArgument(
          "The batches of ", lanes,
          " lanes need that size, and a last output of booleans.");
    }
    output_dtypes.pop_back();
    output_shapes.pop_back();
  }
  SLIDE_TRY(Selection::Parse(ctx, dtypes, output_dtypes, &selection));
  SLIDE_TRY(selection.CheckOutputs(output_dtypes, output_shapes));

  SLIDE_TRY(runs.Parse(ctx, inputs.history));
  SLIDE_TRY(anchors.Parse(ctx, runs, selection.Anchors(1).required));
  SLIDE_TRY(EpochOrder::Make(inputs.order, anchors.size(), &order));
  return rows.Set(inputs.components, inputs.files, runs, selection);
}

IndexedPlan::Words TablePlan::words() const {
  return {"SlideTable", "table",
          ". So the table's keys, gaps or missing values differ, or the "
          "windows that were chosen of it",
          "With from_files, the rows stay out of the graph."};
}

Status TablePlan::CheckSplittable() const {
  if (!lane_shift) return OkStatus();
  return FailedPrecondition(
      "`lanes` cannot be sharded dynamically: each batch continues the one "
      "before it, so all must reach one consumer, in order. Read them "
      "without the tf.data service.");
}

ArgumentList TablePlan::Describe() const {
  ArgumentList arguments;
  order->Describe(&arguments);
  batching.Describe(&arguments);
  selection.Describe(&arguments);
  arguments.push_back(absl::StrCat("rows=", runs.num_rows()));
  arguments.push_back(absl::StrCat("windows=", anchors.size()));
  arguments.push_back(
      absl::StrCat("digest of anchors=", rows.files() ? anchors.BriefDigest()
                                                      : anchors.FullDigest()));
  arguments.push_back(absl::StrCat("digest of runs=", Digest(runs.ends())));
  if (const auto digest = runs.HistoryDigest())
    arguments.push_back(absl::StrCat("digest of lookback=", *digest));
  return arguments;
}

REGISTER_KERNEL_BUILDER(
    Name("SlideTableDatasetV2").Device(tensorflow::DEVICE_CPU),
    IndexedDatasetOp<TablePlan>);

}  // namespace tf_sliding
