#include "cc/kernels/table/table_plan.h"

#include "cc/kernels/table/table_inputs.h"
#include "cc/kernels/table/table_reader.h"

namespace tf_sliding {

Status TablePlan::Parse(tensorflow::OpKernelContext* ctx, const OpCall& call,
                        TablePlan* plan) {
  SLIDE_TRY(Batching::Parse(ctx, &plan->batching));
  TableInputs inputs;
  SLIDE_TRY(TableInputs::Parse(ctx, &inputs));
  plan->part = inputs.part;
  const tensorflow::OpInputList& components = inputs.components;
  DataTypeVector dtypes;
  for (const Tensor& component : components) {
    dtypes.push_back(component.dtype());
  }
  DataTypeVector output_dtypes = call.output_dtypes();
  std::vector<PartialTensorShape> output_shapes = call.output_shapes();
  if (const int64_t lanes = inputs.order.lanes; lanes > 0) {
    if (output_dtypes.back() != tensorflow::DT_BOOL ||
        plan->batching.size != lanes) {
      return InvalidArgument(
          "The batches of ", lanes,
          " lanes need that size, and a last output of booleans.");
    }
    output_dtypes.pop_back();
    output_shapes.pop_back();
    plan->lane_shift = inputs.lane_shift;
  }
  Selection& selection = plan->selection;
  SLIDE_TRY(Selection::Parse(ctx, dtypes, output_dtypes, &selection));
  SLIDE_TRY(selection.CheckOutputs(output_dtypes, output_shapes));

  SLIDE_TRY(TableRuns::Parse(ctx, inputs.history, &plan->runs));
  SLIDE_TRY(TableAnchors::Parse(ctx, plan->runs, selection.Anchors(1).required,
                                inputs.anchor_overshoot, &plan->anchors));
  SLIDE_TRY(
      EpochOrder::Make(inputs.order, plan->anchors->size(), &plan->order));
  const int64_t num_rows = plan->runs.num_rows();
  return inputs.files
             ? MakeFileRows(*inputs.files, components, selection, plan->runs,
                            &plan->rows)
             : MakeMemoryRows(components, selection, num_rows, &plan->rows);
}

IndexedPlan::Words TablePlan::words() const {
  return {"SlideTable", "table",
          ". So the table's keys, gaps or missing values differ, or the "
          "windows that were chosen of it",
          "With from_files, the rows stay out of the graph."};
}

std::unique_ptr<ElementReader> TablePlan::MakeReader(
    Batching elements, std::shared_ptr<BufferPool> pool) const {
  return std::make_unique<TableReader>(*this, elements, std::move(pool));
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
  arguments.push_back(absl::StrCat("windows=", anchors->size()));
  arguments.push_back(absl::StrCat(
      "digest of anchors=",
      rows->on_disk() ? anchors->BriefDigest() : anchors->FullDigest()));
  arguments.push_back(absl::StrCat("digest of runs=", Digest(runs.ends())));
  if (const auto digest = runs.HistoryDigest())
    arguments.push_back(absl::StrCat("digest of lookback=", *digest));
  return arguments;
}

}  // namespace tf_sliding
