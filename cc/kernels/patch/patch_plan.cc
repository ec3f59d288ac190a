#include "cc/kernels/patch/patch_plan.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "absl/strings/str_join.h"
#include "cc/core/geometry/anchors.h"
#include "cc/kernels/common/values.h"
#include "cc/kernels/indexed/indexed_dataset.h"

namespace tf_sliding {
namespace {

// So that no count of a patch's bytes overflows.
constexpr int64_t kMaxPatchValues = int64_t{1} << 56;

bool Increases(absl::Span<const int64_t> values, int64_t end) {
  return values.empty() ||
         (values.front() >= 0 && values.back() < end &&
          std::adjacent_find(values.begin(), values.end(),
                             std::greater_equal<>()) == values.end());
}

// The shape of one patch, from that of an output.
Status FindPatchShape(const PartialTensorShape& output, bool batched,
                      TensorShape* shape) {
  bool fits = !output.unknown_rank();
  for (int axis = batched; fits && axis < output.dims(); ++axis) {
    fits = output.dim_size(axis) >= 0 &&
           shape->AddDimWithStatus(output.dim_size(axis)).ok() &&
           shape->num_elements() <= kMaxPatchValues;
  }
  if (fits) return OkStatus();
  return InvalidArgument("A patch needs a static shape of at most ",
                         kMaxPatchValues, " values, but an output has ",
                         output.DebugString(), ".");
}

}  // namespace

Status PatchPlan::Parse(OpKernelContext* ctx, const OpCall& call) {
  SLIDE_TRY(ParseFields(ctx, call));
  SLIDE_TRY(ParseGrid(ctx));
  SLIDE_TRY(ParseLayouts(ctx));
  SLIDE_TRY(ParseChoice(ctx));
  if (auto id = AttrOrZero<std::string>(ctx, "blocks_id"); !id.empty()) {
    blocks_ = std::make_unique<BlockSource>(id);
    SLIDE_TRY(blocks_->Open());
  }
  OrderArguments arguments;
  SLIDE_TRY(arguments.Parse(ctx));
  SLIDE_TRY(GetAttr(ctx, "part", &part));
  return EpochOrder::Make(arguments, num_chosen_, &order);
}

Status PatchPlan::ParseFields(OpKernelContext* ctx, const OpCall& call) {
  SLIDE_TRY(GetAttr(ctx, "sized_axes", &sized_axes_));
  if (sized_axes_.empty() || !Increases(sized_axes_, kMaxBoxAxes)) {
    return InvalidArgument("sized_axes must increase from 0 on, to below ",
                           kMaxBoxAxes, ", got [",
                           absl::StrJoin(sized_axes_, ","), "].");
  }
  tensorflow::OpInputList values, pads;
  SLIDE_TRY(ctx->input_list("values", &values));
  SLIDE_TRY(ctx->input_list("pad_values", &pads));
  const size_t count = values.size();
  pads_ = pads.size() > 0;
  SLIDE_TRY(GetAttr(ctx, "pad_modes", &pad_modes_));
  if (pad_modes_.empty()) pad_modes_.assign(count, "value");
  if (call.output_dtypes().size() != count ||
      call.output_shapes().size() != count || pad_modes_.size() != count ||
      (pads_ && pads.size() != values.size())) {
    return InvalidArgument(
        "Each of ", count,
        " fields needs an output, and a pad if any has. Got ",
        call.output_dtypes().size(), " types, ", call.output_shapes().size(),
        " shapes, ", pads.size(), " pads and ", pad_modes_.size(), " modes.");
  }
  for (size_t i = 0; i < count; ++i) {
    TensorShape shape;
    SLIDE_TRY(
        FindPatchShape(call.output_shapes()[i], batching.adds_axis, &shape));
    values_.push_back(values[i]);
    const Border border = pad_modes_[i] == "edge"      ? Border::kEdge
                          : pad_modes_[i] == "reflect" ? Border::kReflect
                                                       : Border::kValue;
    SLIDE_TRY(fields_.emplace_back().Set(
        values[i].dtype(), call.output_dtypes()[i], shape,
        sized_axes_.back() + 1, pads_ ? &pads[i] : nullptr, border));
  }
  return OkStatus();
}

Status PatchPlan::ParseAxis(int index, GridAxis* axis) {
  const int own = sized_axes_[index];
  const auto size_of = [own](const PatchField& field) -> int64_t {
    return field.shape().dims() > 0 ? field.shape().dim_size(own) : 1;
  };
  int64_t size = 0;
  for (const PatchField& field : fields_) size = std::max(size, size_of(field));
  const int64_t before = margins_[2 * index], after = margins_[2 * index + 1];
  bool fits =
      shifts_[index] > 0 && before >= 0 && after >= 0 && after < size - before;
  for (PatchField& field : fields_) {
    fits &= size_of(field) == size || size_of(field) == 1;
    if (size_of(field) == size && field.shape().dims() > 0)
      field.Slide(own, index, before);
  }
  if (!fits) {
    return InvalidArgument(
        "Axis ", own,
        " needs a positive shift, and one positive size beyond its margins in "
        "all fields that are not constant. Got the shift ",
        shifts_[index], ", the margins ", before, " and ", after,
        ", and sizes up to ", size, ".");
  }
  *axis = {size - before - after, shifts_[index]};
  return OkStatus();
}

Status PatchPlan::ParseGrid(OpKernelContext* ctx) {
  SLIDE_TRY(GetAttr(ctx, "shifts", &shifts_));
  SLIDE_TRY(GetAttr(ctx, "cover", &cover_));
  SLIDE_TRY(GetAttr(ctx, "cover_pads", &cover_pads_));
  SLIDE_TRY(GetAttr(ctx, "margins", &margins_));
  SLIDE_TRY(IntVector::Parse(ctx, "extents", &extents_));
  const size_t rank = sized_axes_.size();
  const absl::Span<const int64_t> extents = extents_.values();
  if (shifts_.size() != rank || extents.size() % rank != 0 ||
      std::any_of(extents.begin(), extents.end(),
                  [](int64_t n) { return n < 0; })) {
    return InvalidArgument("Each of ", rank,
                           " sized axes needs a shift, and in each item an "
                           "extent that is not negative. Got ",
                           shifts_.size(), " shifts and ", extents.size(),
                           " extents.");
  }
  if ((cover_pads_ && !pads_) ||
      (!margins_.empty() && (!pads_ || margins_.size() != 2 * rank))) {
    return InvalidArgument(
        "margins and cover_pads need pad_values, and each sized axis needs two "
        "margins. Got ",
        margins_.size(), ".");
  }
  margins_.resize(2 * rank);
  std::vector<GridAxis> axes(rank);
  for (size_t i = 0; i < rank; ++i) SLIDE_TRY(ParseAxis(i, &axes[i]));
  const Cover cover = cover_pads_ ? Cover::kPad
                      : cover_    ? Cover::kLastCorner
                                  : Cover::kNone;
  grid_ = PatchGrid(std::move(axes), cover, pads_);
  for (size_t i = 0; i < extents.size(); i += rank) {
    if (!grid_.AddItem(&extents[i], kMaxRunRows))
      return InvalidArgument("There are more than ", kMaxRunRows, " patches.");
  }
  for (int64_t extent : extents) {
    if (pads_ && extent > kMaxPaddedExtent)
      return InvalidArgument("The extent ", extent, " is too large to pad.");
  }
  return OkStatus();
}

Status PatchPlan::ParseLayouts(OpKernelContext* ctx) {
  SLIDE_TRY(OpenFileSet(ctx, &files_));
  IntVector layouts;
  SLIDE_TRY(IntVector::Parse(ctx, "layouts", &layouts));
  const size_t num_items = this->num_items();
  size_t width = 0;
  for (const PatchField& field : fields_) width += 2 + field.shape().dims();
  if (layouts.values().size() != num_items * width) {
    return InvalidArgument("layouts needs ", width, " numbers for each of ",
                           num_items, " items, but has ",
                           layouts.values().size(), ".");
  }
  const int64_t* numbers = layouts.values().data();
  for (size_t item = 0; item < num_items; ++item) {
    const int64_t* extents = &extents_.values()[item * grid_.rank()];
    for (size_t i = 0; i < fields_.size(); ++i) {
      const int64_t index = numbers[0], position = numbers[1];
      if (index < -1 || index >= static_cast<int64_t>(files_->size())) {
        return InvalidArgument("Item ", item, " names file ", index,
                               ", but there are ", files_->size(), ".");
      }
      const MappedFile* file = index < 0 ? nullptr : &(*files_)[index];
      const int64_t size =
          file ? file->size() : static_cast<int64_t>(values_[i].TotalBytes());
      const absl::Span<const int64_t> strides(numbers + 2,
                                              fields_[i].shape().dims());
      if (!fields_[i].AddItem(extents,
                              file ? file->data() : BytesOf(values_[i]), size,
                              position, strides.data())) {
        return InvalidArgument(
            "The ", size, " bytes of ", file ? file->path() : "its tensor",
            " do not hold field ", i, " of item ", item, ", with the extents [",
            absl::StrJoin(extents, extents + grid_.rank(), ","),
            "] and the strides [", absl::StrJoin(strides, ","), "] from ",
            position, " on.");
      }
      file_of_.push_back(file);
      numbers += 2 + strides.size();
    }
  }
  return OkStatus();
}

Status PatchPlan::ParseChoice(OpKernelContext* ctx) {
  SLIDE_TRY(IntVector::Parse(ctx, "listed", &listed_));
  SLIDE_TRY(GetAttr(ctx, "first", &first_));
  SLIDE_TRY(GetAttr(ctx, "step", &step_));
  if (first_ < 0 || step_ < 0 || !Increases(listed_.values(), grid_.size())) {
    return InvalidArgument(
        "first and step must not be negative, and listed must increase from 0 "
        "on, to below ",
        grid_.size(), ". Got ", first_, " and ", step_, ".");
  }
  int64_t end = AttrOrZero<int64_t>(ctx, "end");
  if (end < 0 || end > grid_.size()) end = grid_.size();
  if (step_ == 0) {
    num_chosen_ = listed_.values().size();
  } else if (first_ < end) {
    num_chosen_ = (end - 1 - first_) / step_ + 1;
  }
  return OkStatus();
}

IndexedPlan::Words PatchPlan::words() const {
  return {"SlidePatch", "set of patches", "",
          "Items that are files stay out of the graph."};
}

ArgumentList PatchPlan::Describe() const {
  ArgumentList arguments;
  order->Describe(&arguments);
  batching.Describe(&arguments);
  const auto add = [&](const auto&... parts) {
    arguments.push_back(absl::StrCat(parts...));
  };
  add("sized axes=", absl::StrJoin(sized_axes_, ","));
  add("shift=", absl::StrJoin(shifts_, ","));
  add("cover=", cover_pads_ ? "pad" : cover_ ? "1" : "0");
  add("pad=", int{pads_});
  // Older checkpoints have none of these.
  if (std::any_of(margins_.begin(), margins_.end(),
                  [](int64_t n) { return n > 0; }))
    add("margin=", absl::StrJoin(margins_, ","));
  for (const std::string& mode : pad_modes_) {
    if (mode != "value") add("pad=", mode);
  }
  for (const PatchField& field : fields_) {
    add("patch=", DataTypeString(field.dtype()), " ",
        absl::StrJoin(field.shape().dim_sizes(), ","));
  }
  add("windows=", num_chosen_);
  add("digest of extents=", extents_.Digest());
  add("digest of patches=", DigestOfWindows());
  return arguments;
}

Status PatchPlan::CheckPortable() const {
  if (!blocks_) return OkStatus();
  return FailedPrecondition(
      "These patches are read in blocks from lazy arrays, which only this "
      "process has. So they cannot go into a checkpoint, a SavedModel or the "
      "tf.data service. To resume a job, use `endless(start=)`. To share the "
      "work, give each host a `part`.");
}

REGISTER_KERNEL_BUILDER(
    Name("SlidePatchDataset").Device(tensorflow::DEVICE_CPU),
    IndexedDatasetOp<PatchPlan>);

}  // namespace tf_sliding
