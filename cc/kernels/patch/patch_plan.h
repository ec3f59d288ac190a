#ifndef TF_SLIDING_CC_KERNELS_PATCH_PATCH_PLAN_H_
#define TF_SLIDING_CC_KERNELS_PATCH_PATCH_PLAN_H_

#include <memory>
#include <string>
#include <vector>

#include "cc/core/geometry/grid.h"
#include "cc/kernels/common/int_vector.h"
#include "cc/kernels/common/op_call.h"
#include "cc/kernels/files/file_set.h"
#include "cc/kernels/indexed/indexed_plan.h"
#include "cc/kernels/patch/block_source.h"
#include "cc/kernels/patch/patch_field.h"

namespace tf_sliding {

// The arguments of `SlidePatchDataset`, checked.
class PatchPlan final : public IndexedPlan {
 public:
  Status Parse(OpKernelContext* ctx, const OpCall& call);

  Words words() const override;
  ArgumentList Describe() const override;
  uint64_t DigestOfWindows() const override {
    return Digest({first_, step_}, listed_.Digest());
  }
  std::unique_ptr<ElementReader> MakeReader(
      Batching elements, std::shared_ptr<BufferPool> pool) const override;
  Status CheckFiles() const override { return CheckUnchanged(*files_); }
  Status CheckFilesOf(int64_t item) const {
    for (size_t i = 0; i < fields_.size(); ++i) {
      if (const MappedFile* file = file_of_[item * fields_.size() + i])
        SLIDE_TRY(file->CheckUnchanged());
    }
    return OkStatus();
  }
  Status CheckPortable() const override;

  const std::vector<PatchField>& fields() const { return fields_; }
  const PatchGrid& grid() const { return grid_; }
  int64_t num_items() const { return extents_.values().size() / grid_.rank(); }
  // Null unless some fields are read in blocks.
  const BlockSource* blocks() const { return blocks_.get(); }

  // Returns the item of one of the chosen patches, and writes its corner.
  int64_t Locate(int64_t chosen, int64_t* corner) const {
    return grid_.Locate(
        step_ > 0 ? first_ + chosen * step_ : listed_.values()[chosen], corner);
  }

 private:
  Status ParseFields(OpKernelContext* ctx, const OpCall& call);
  Status ParseAxis(int index, GridAxis* axis);
  Status ParseGrid(OpKernelContext* ctx);
  Status ParseLayouts(OpKernelContext* ctx);
  Status ParseChoice(OpKernelContext* ctx);

  std::vector<int64_t> sized_axes_, shifts_, margins_;
  std::vector<std::string> pad_modes_;
  bool cover_ = false, cover_pads_ = false, pads_ = false;
  IntVector extents_;
  PatchGrid grid_;

  // The fields point into these two.
  std::vector<Tensor> values_;
  std::shared_ptr<const FileSet> files_;
  std::vector<PatchField> fields_;
  std::vector<const MappedFile*> file_of_;  // For each item and field, or null.
  std::unique_ptr<BlockSource> blocks_;

  IntVector listed_;
  int64_t first_ = 0, step_ = 0, num_chosen_ = 0;
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_PATCH_PATCH_PLAN_H_
