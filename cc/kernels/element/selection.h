#ifndef TF_SLIDING_CC_KERNELS_ELEMENT_SELECTION_H_
#define TF_SLIDING_CC_KERNELS_ELEMENT_SELECTION_H_

#include <algorithm>
#include <vector>

#include "cc/core/geometry/anchors.h"
#include "cc/core/geometry/offsets.h"
#include "cc/core/geometry/window.h"
#include "cc/kernels/common/checkpoint.h"
#include "cc/kernels/common/values.h"
#include "cc/kernels/element/conversion.h"

namespace tf_sliding {

// What is stored of each row, once for all reads that name it: one component,
// or several that are stacked on a new last axis.
struct Column {
  bool stacked() const { return !promotions.empty(); }

  // Stacks `count` values of each component, which are at `values(component)`.
  template <typename Values>
  Status Stack(Values values, int64_t count, std::byte* out) const {
    const KeepSubnormals keep(widens_floats);
    const int64_t lanes = components.size(), value_bytes = ValueBytes(dtype);
    for (int64_t i = 0; i < lanes; ++i, out += value_bytes)
      SLIDE_TRY(promotions[i](values(components[i]), count, lanes, out));
    return OkStatus();
  }

  std::vector<int> components;
  DataType dtype;
  std::vector<Converter> promotions;  // One per component, if stacked.
  bool widens_floats = false;
  // Whether it has one value for a whole run, stored as the run's first row.
  bool is_static = false;
  bool is_time = false;  // That of a lookback, which is one value in each row.
};

// One component of the output: a column at some offsets, or a mask.
struct Read {
  // Its columns: none for a mask, and otherwise one. Only a list whose fields
  // differ in type, and are to be converted, has one for each field.
  std::vector<int> sources;
  Offsets offsets;
  DataType dtype;
  bool adds_axis = true;
  Pad pad = Pad::kNone;
  bool pads_before = true;
  bool pads_after = true;
  Tensor pad_value = Tensor();
  std::vector<Converter> converters = {};  // For each source, if converted.

  bool is_mask() const { return sources.empty(); }
  bool converts() const { return !converters.empty(); }
  bool Uses(int column) const {
    return std::count(sources.begin(), sources.end(), column) > 0;
  }
  bool must_be_inside() const { return !is_mask() && pad == Pad::kNone; }
};

// What a window holds. Both ops share it.
struct Selection {
  // Every component at the offsets `j * stride` for `j < size`.
  static Status Plain(const DataTypeVector& row_dtypes, int64_t size,
                      int64_t stride, Selection* selection);

  // The reads in an op's arguments, checked against the rows' dtypes.
  static Status Parse(OpKernelContext* ctx, const DataTypeVector& row_dtypes,
                      const DataTypeVector& output_dtypes,
                      Selection* selection);

  // Refuses output attributes that these reads cannot fill.
  Status CheckOutputs(const DataTypeVector& output_dtypes,
                      const std::vector<PartialTensorShape>& shapes) const;

  AnchorRule Anchors(int64_t shift) const;
  RowDemand Demand(int column, int64_t shift) const;
  // Whether a window must know its run: to pad, to mask, or for a static value.
  bool NeedsRuns() const;
  bool Converts() const {
    return std::any_of(reads.begin(), reads.end(),
                       [](const Read& read) { return read.converts(); });
  }
  void Describe(ArgumentList* arguments) const;

  std::vector<Column> columns;
  std::vector<Read> reads;
};

// How windows are grouped into elements.
struct Batching {
  static Status Parse(OpKernelContext* ctx, Batching* batching);

  // The number of elements that `windows` windows make.
  int64_t Count(int64_t windows) const {
    return windows / size + (windows % size != 0 && !drop_short);
  }
  void Describe(ArgumentList* arguments) const;

  bool adds_axis = false;
  int64_t size = 1;
  bool drop_short = false;
  bool as_stock = false;  // Checkpoints then count single windows.
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_ELEMENT_SELECTION_H_
