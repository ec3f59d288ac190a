#ifndef TF_SLIDING_CC_KERNELS_PATCH_PATCH_READER_H_
#define TF_SLIDING_CC_KERNELS_PATCH_PATCH_READER_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "cc/kernels/indexed/indexed_plan.h"
#include "cc/kernels/patch/patch_plan.h"

namespace tf_sliding {

// The order turns positions into patches, which are copied from their items.
class PatchReader final : public ElementReader {
 public:
  PatchReader(const PatchPlan& plan, Batching elements,
              std::shared_ptr<BufferPool> pool)
      : plan_(plan), adds_axis_(elements.adds_axis), pool_(std::move(pool)) {}

  Status Read(Resources resources, Split split,
              std::vector<Tensor>* element) override;
  Status CheckFiles(Split split) override;

 private:
  // Takes some patches off `split`, and sets `items_` and `corners_` to them.
  void ListPatches(Split& split);
  // Copies those to `out`, which is part of an output of `total_bytes`.
  Status CopyPatches(const Resources& resources, const PatchField& field,
                     int64_t total_bytes, std::byte* out) const;

  const PatchPlan& plan_;
  const bool adds_axis_;
  const std::shared_ptr<BufferPool> pool_;
  ThreadTeam team_;
  std::vector<int64_t> items_, corners_;
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_PATCH_PATCH_READER_H_
