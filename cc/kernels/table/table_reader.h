#ifndef TF_SLIDING_CC_KERNELS_TABLE_TABLE_READER_H_
#define TF_SLIDING_CC_KERNELS_TABLE_TABLE_READER_H_

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "cc/core/geometry/window.h"
#include "cc/kernels/common/common.h"
#include "cc/kernels/element/buffer_pool.h"
#include "cc/kernels/element/element_builder.h"
#include "cc/kernels/files/disk_watch.h"
#include "cc/kernels/indexed/splits.h"
#include "cc/kernels/table/table_plan.h"

namespace tf_sliding {

// Builds the elements of a table: the order turns positions into anchors, and
// their windows are copied from the rows. Not thread-safe.
class TableReader final : public ElementReader {
 public:
  TableReader(const TablePlan& plan, Batching elements,
              std::shared_ptr<BufferPool> pool)
      : plan_(plan), builder_(elements, std::move(pool)) {}

  Status Read(Resources resources, Split split,
              std::vector<Tensor>* element) override;
  Status CheckFiles(Split split) override;

 private:
  WindowList ListWindows(int64_t epoch, int64_t position, int64_t count);
  // Sets `anchors_` to those at `count` positions from `position` on.
  void ListAnchors(int64_t epoch, int64_t position, int64_t count);
  Status MarkLaneStarts(Allocator* allocator, Split batch, Tensor* is_start);
  void AnnounceWindows(WindowList windows, int64_t count) const;

  const TablePlan& plan_;
  ElementBuilder builder_;
  ThreadTeam team_;
  DiskWatch disk_;
  // Kept only for their memory.
  std::vector<int64_t> anchors_, earlier_anchors_;
  std::vector<Window> windows_;
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_TABLE_TABLE_READER_H_
