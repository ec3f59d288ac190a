#include "cc/kernels/table/table_plan.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "cc/core/epochs.h"
#include "cc/kernels/table/drawn_order.h"
#include "cc/kernels/table/file_rows.h"
#include "cc/kernels/table/listed_anchors.h"
#include "cc/kernels/table/memory_rows.h"
#include "cc/kernels/table/spaced_anchors.h"
#include "cc/kernels/table/table_inputs.h"
#include "cc/kernels/table/whole_order.h"

namespace tf_sliding {
namespace {

uint64_t DigestOfAnchors(const TableAnchors& anchors) {
  constexpr int64_t kBlock = 4096;
  uint64_t digest = 0;
  std::vector<int64_t> rows;
  for (int64_t first = 0; first < anchors.size(); first += kBlock) {
    rows.resize(std::min(kBlock, anchors.size() - first));
    std::iota(rows.begin(), rows.end(), first);
    anchors.Locate(absl::MakeSpan(rows));
    digest = Digest(rows, digest);
  }
  return digest;
}

Status ParseAnchors(tensorflow::OpKernelContext* ctx, TablePlan* plan) {
  IntVector rows;
  int64_t step;
  TF_RETURN_IF_ERROR(IntVector::Parse(ctx, "anchors", &rows));
  TF_RETURN_IF_ERROR(GetAttr(ctx, "anchor_step", &step));
  const Reach required = plan->selection.Anchors(1).required;
  return step == 0 ? MakeListedAnchors(std::move(rows), plan->runs, required,
                                       &plan->anchors)
                   : MakeSpacedAnchors(rows, step, plan->runs, required,
                                       &plan->anchors);
}

Status ParseOrder(tensorflow::OpKernelContext* ctx, const TableInputs& inputs,
                  TablePlan* plan) {
  constexpr int64_t kMaxFirstEpoch = EpochCounter::kFirstDerived / 2;
  TF_RETURN_IF_ERROR(GetAttr(ctx, "first_epoch", &plan->first_epoch));
  if (plan->first_epoch < 0 || plan->first_epoch > kMaxFirstEpoch) {
    return InvalidArgument("first_epoch must be from 0 to ", kMaxFirstEpoch,
                           ", got ", plan->first_epoch, ".");
  }
  int64_t draws, seed;
  TF_RETURN_IF_ERROR(tensorflow::data::ParseScalarArgument(ctx, "seed", &seed));
  TF_RETURN_IF_ERROR(GetAttr(ctx, "draws", &draws));
  const int64_t windows = plan->anchors->size();
  return draws == 0
             ? ParseWholeOrder(ctx, windows, seed, &plan->order)
             : MakeDrawnOrder(inputs, draws, windows, seed, &plan->order);
}

}  // namespace

Status TablePlan::Parse(tensorflow::OpKernelContext* ctx, const OpCall& call,
                        TablePlan* plan) {
  TF_RETURN_IF_ERROR(Batching::Parse(ctx, &plan->batching));
  TableInputs inputs;
  TF_RETURN_IF_ERROR(TableInputs::Parse(ctx, &inputs));
  plan->part = inputs.part;
  const tensorflow::OpInputList& components = inputs.components;
  DataTypeVector dtypes;
  for (const Tensor& component : components) {
    dtypes.push_back(component.dtype());
  }
  Selection& selection = plan->selection;
  TF_RETURN_IF_ERROR(
      Selection::Parse(ctx, dtypes, call.output_dtypes(), &selection));
  TF_RETURN_IF_ERROR(
      selection.CheckOutputs(call.output_dtypes(), call.output_shapes()));

  TF_RETURN_IF_ERROR(TableRuns::Parse(ctx, &plan->runs));
  TF_RETURN_IF_ERROR(ParseAnchors(ctx, plan));
  TF_RETURN_IF_ERROR(ParseOrder(ctx, inputs, plan));
  const int64_t num_rows = plan->runs.num_rows();
  return inputs.files
             ? MakeFileRows(*inputs.files, components, selection, num_rows,
                            &plan->rows)
             : MakeMemoryRows(components, selection, num_rows, &plan->rows);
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
      rows->on_disk() ? anchors->BriefDigest() : DigestOfAnchors(*anchors)));
  arguments.push_back(absl::StrCat("digest of runs=", Digest(runs.ends())));
  return arguments;
}

}  // namespace tf_sliding
