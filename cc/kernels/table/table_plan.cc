#include "cc/kernels/table/table_plan.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "cc/core/permutation.h"
#include "cc/kernels/table/listed_anchors.h"
#include "cc/kernels/table/memory_rows.h"
#include "cc/kernels/table/whole_order.h"

namespace tf_sliding {
namespace {

constexpr char kTable[] = "table";

uint64_t Digest(absl::Span<const int64_t> values, uint64_t digest = 0) {
  for (int64_t value : values) digest = Scramble(digest ^ value);
  return digest;
}

uint64_t Digest(const TableAnchors& anchors) {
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

}  // namespace

Status TablePlan::Parse(tensorflow::OpKernelContext* ctx, const OpCall& call,
                        TablePlan* plan) {
  TF_RETURN_IF_ERROR(Batching::Parse(ctx, &plan->batching));
  tensorflow::OpInputList components;
  TF_RETURN_IF_ERROR(ctx->input_list(kTable, &components));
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
  TF_RETURN_IF_ERROR(ParseListedAnchors(
      ctx, plan->runs, selection.Anchors(1).required, &plan->anchors));
  TF_RETURN_IF_ERROR(ParseWholeOrder(ctx, plan->anchors->size(), &plan->order));
  return MakeMemoryRows(components, selection, plan->runs.num_rows(),
                        &plan->rows);
}

ArgumentList TablePlan::Describe() const {
  ArgumentList arguments;
  order->Describe(&arguments);
  batching.Describe(&arguments);
  selection.Describe(&arguments);
  arguments.push_back(absl::StrCat("rows=", runs.num_rows()));
  arguments.push_back(absl::StrCat("windows=", anchors->size()));
  arguments.push_back(absl::StrCat("digest of anchors=", Digest(*anchors)));
  arguments.push_back(absl::StrCat("digest of runs=", Digest(runs.ends())));
  return arguments;
}

}  // namespace tf_sliding
