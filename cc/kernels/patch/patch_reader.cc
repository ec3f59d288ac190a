#include <algorithm>
#include <numeric>

#include "cc/kernels/common/values.h"
#include "cc/kernels/patch/patch_plan.h"

namespace tf_sliding {
namespace {

constexpr int64_t kPatchesAtOnce = 4096;
constexpr int64_t kBytesPerTask = 64 << 10;

// The order turns positions into patches, which are copied from their items.
class PatchReader final : public ElementReader {
 public:
  PatchReader(const PatchPlan& plan, Batching elements,
              std::shared_ptr<BufferPool> pool)
      : plan_(plan), adds_axis_(elements.adds_axis), pool_(std::move(pool)) {}

  Status Read(Resources resources, Split split,
              std::vector<Tensor>* element) override {
    resources.team = &team_;
    if (plan_.blocks() && !blocks_) blocks_ = std::make_unique<Blocks>(plan_);
    const auto& fields = blocks_ ? blocks_->fields : plan_.fields();
    std::vector<Tensor> outputs(fields.size());
    footprints_.resize(fields.size());
    for (size_t i = 0; i < fields.size(); ++i) {
      TensorShape shape = fields[i].shape();
      if (adds_axis_)
        SLIDE_TRY(JoinShape({split.size()}, fields[i].shape(), &shape));
      SLIDE_TRY(pool_->Allocate(resources.allocator, fields[i].dtype(), shape,
                                &outputs[i], &footprints_[i]));
    }
    for (int64_t done = 0; split.size() > 0; done += items_.size()) {
      if (blocks_) {
        SLIDE_TRY(ListPatchesOfBlocks(split));
      } else {
        ListPatches(split);
      }
      for (size_t i = 0; i < fields.size(); ++i) {
        const int64_t patch_bytes =
            fields[i].num_slices() * fields[i].slice_bytes();
        if (patch_bytes == 0) continue;
        SLIDE_TRY(CopyPatches(resources, fields[i], footprints_[i],
                              BytesOf(outputs[i]) + done * patch_bytes));
      }
    }
    // Keras keeps an epoch's iterator until the next one has begun to read.
    if (split.end == plan_.order->size()) blocks_.reset();
    *element = std::move(outputs);
    return OkStatus();
  }

  Status CheckFiles(Split split) override {
    if (plan_.blocks()) return plan_.CheckFiles();
    while (split.size() > 0) {
      ListPatches(split);
      items_.erase(std::unique(items_.begin(), items_.end()), items_.end());
      for (int64_t item : items_) SLIDE_TRY(plan_.CheckFilesOf(item));
    }
    return OkStatus();
  }

 private:
  // What is held of lazy arrays. In `fields`, the blocks follow the items.
  struct Blocks {
    explicit Blocks(const PatchPlan& plan)
        : source(plan.blocks()->id()), fields(plan.fields()) {}

    BlockSource source;
    std::vector<PatchField> fields;
    Visits visits;
  };

  // Takes some patches off `split`, and sets `items_` and `corners_` to them.
  void ListPatches(Split& split) {
    const Split some = split.TakeFront(kPatchesAtOnce);
    items_.resize(some.size());
    std::iota(items_.begin(), items_.end(), some.begin);
    plan_.order->Apply(some.epoch, absl::MakeSpan(items_));
    const int rank = plan_.grid().rank();
    corners_.resize(some.size() * rank);
    for (int64_t i = 0; i < some.size(); ++i)
      items_[i] = plan_.Locate(items_[i], &corners_[i * rank]);
  }

  // Likewise, but `items_` gets blocks. It stops where Python must answer anew.
  Status ListPatchesOfBlocks(Split& split) {
    const EpochOrder& order = *plan_.order;
    Visits& visits = blocks_->visits;
    const int rank = plan_.grid().rank();
    items_.clear();
    corners_.resize(std::min(split.size(), kPatchesAtOnce) * rank);
    for (int64_t i = 0; i < kPatchesAtOnce && split.size() > 0; ++i) {
      const int64_t epoch =
          order.is_endless() ? order.EpochAt(split.begin) : split.epoch;
      const int64_t position = order.WithinEpoch(split.begin);
      if (epoch != visits.epoch || position < visits.position ||
          position >= visits.position + visits.count) {
        if (i > 0) break;
        visits = {epoch, position};
        SLIDE_TRY(blocks_->source.Read(order.of_one_epoch(), &visits));
        const int64_t* layout = visits.blocks;
        for (int64_t block = 0; block < visits.num_blocks; ++block) {
          const int64_t item = *layout++;
          for (PatchField& field : blocks_->fields)
            layout = field.SetBlock(plan_.num_items() + block, item, layout);
        }
      }
      const int64_t* patch = &visits.patches[2 * (position - visits.position)];
      plan_.grid().Locate(patch[0], &corners_[i * rank]);
      items_.push_back(plan_.num_items() + patch[1]);
      ++split.begin;
    }
    return OkStatus();
  }

  // Copies those to `out`, which is part of `output`.
  Status CopyPatches(const Resources& resources, const PatchField& field,
                     Footprint output, std::byte* out) const {
    const CopyBytes copy(output.IsPastCache(/*scattered=*/true));
    const int64_t per_patch = field.num_slices();
    // Slices count through all patches, so a task may be part of one, or many.
    const auto copy_slices = [&](int64_t begin, int64_t end) {
      const KeepSubnormals keep(field.converts());
      for (int64_t i = begin / per_patch; begin < end;
           begin = ++i * per_patch) {
        const int64_t first = i * per_patch;
        SLIDE_TRY(field.Copy(items_[i], &corners_[i * plan_.grid().rank()],
                             begin - first, std::min(end - first, per_patch),
                             copy, out + begin * field.slice_bytes()));
      }
      return OkStatus();
    };
    const int64_t slices = items_.size() * per_patch;
    const int64_t bytes = slices * field.slice_bytes();
    if (!IsWorthSharing(bytes, resources)) return copy_slices(0, slices);
    const int64_t per_task =
        std::max<int64_t>(kBytesPerTask / field.slice_bytes(), 1);
    return ShareCopy(resources, bytes, field.converts(),
                     (slices - 1) / per_task + 1, [&](int64_t task) {
                       return copy_slices(
                           task * per_task,
                           std::min((task + 1) * per_task, slices));
                     });
  }

  const PatchPlan& plan_;
  const bool adds_axis_;
  const std::shared_ptr<BufferPool> pool_;
  ThreadTeam team_;
  std::unique_ptr<Blocks> blocks_;
  std::vector<int64_t> items_, corners_;
  std::vector<Footprint> footprints_;
};

}  // namespace

std::unique_ptr<ElementReader> PatchPlan::MakeReader(
    Batching elements, std::shared_ptr<BufferPool> pool) const {
  return std::make_unique<PatchReader>(*this, elements, std::move(pool));
}

}  // namespace tf_sliding
