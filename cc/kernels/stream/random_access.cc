#include <algorithm>
#include <memory>
#include <set>

#include "cc/kernels/element/element_builder.h"
#include "cc/kernels/stream/input_chunk.h"

namespace tf_sliding {
namespace {

std::set<int64_t> RowsRead(const Selection& selection,
                           const std::vector<Window>& windows) {
  std::set<int64_t> rows;
  const auto add = [&](RowRange range) {
    const int64_t distinct = range.stride == 0 ? 1 : range.count;
    for (int64_t j = 0; j < distinct; ++j) {
      rows.insert(range.first + j * range.stride);
    }
  };
  for (const Window& window : windows) {
    for (const Read& read : selection.reads) {
      if (read.is_mask()) continue;
      // The anchor gives padding its shape.
      VisitRows(read.offsets, read.pad, window, add,
                [&](int64_t) { rows.insert(window.anchor); });
    }
  }
  return rows;
}

}  // namespace

Status StreamPlan::GetElement(OpKernelContext* ctx,
                              const data::DatasetBase& input, int64_t index,
                              std::vector<Tensor>* element) const {
  data::CardinalityOptions options;
  options.set_compute_level(
      data::CardinalityOptions::CARDINALITY_COMPUTE_MODERATE);
  const int64_t num_rows = input.Cardinality(options);
  const int64_t first = index * batching.size;
  const int64_t count =
      std::min(batching.size, rule.WindowsIn(num_rows) - first);
  std::vector<Window> windows;
  for (int64_t i = 0; i < count; ++i) {
    windows.push_back({rule.Anchor(first + i), 0, num_rows});
  }
  Selection reads = selection;
  if (IsShort(windows.front())) {
    SLIDE_TRY(ShortSelection(windows.front(), &reads));
  }

  const Resources resources{ctx->get_allocator({})};
  std::vector<RowStore> stores(reads.columns.size());
  InputChunk chunk(*this);
  std::vector<Tensor> components;
  for (int64_t row : RowsRead(reads, windows)) {
    SLIDE_TRY(input.Get(ctx, row, &components));
    SLIDE_TRY(chunk.Reset(&components));
    for (size_t i = 0; i < stores.size(); ++i) {
      SLIDE_TRY(chunk.Store(resources.allocator, reads.columns[i], 0, 1, row,
                            &stores[i]));
    }
  }
  ElementBuilder builder(batching, std::make_shared<BufferPool>(0));
  builder.Expect(count, /*last=*/true);
  int64_t used = 0;
  SLIDE_TRY(builder.Add(resources, reads, AsColumns(stores), windows.data(),
                        count, &used));
  return builder.Finish(resources, element);
}

}  // namespace tf_sliding
