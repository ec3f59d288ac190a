#ifndef TF_SLIDING_CC_CORE_GEOMETRY_GRID_H_
#define TF_SLIDING_CC_CORE_GEOMETRY_GRID_H_

#include <cstdint>
#include <utility>
#include <vector>

namespace tf_sliding {

// How patches slide along one axis. Both numbers are positive.
struct GridAxis {
  int64_t size;
  int64_t shift;
};

// What happens if the shift passes over the end of an axis: nothing, the last
// corner that fits is added, or the grid goes on until a patch reaches the end.
enum class Cover { kNone, kLastCorner, kPad };

// Numbers the patches of some items: item by item, and in row-major order of
// their corners. tf_sliding/_patches/grid.py numbers them alike.
class PatchGrid {
 public:
  PatchGrid() = default;
  // With `pads`, an axis that is too short has one position.
  PatchGrid(std::vector<GridAxis> axes, Cover cover, bool pads)
      : axes_(std::move(axes)), cover_(cover), pads_(pads) {}

  // Adds an item, with an extent that is not negative on each axis. Returns
  // false, and is then of no use, if there would be more than `most` patches.
  bool AddItem(const int64_t* extents, int64_t most);

  int rank() const { return axes_.size(); }
  int64_t size() const { return ends_.empty() ? 0 : ends_.back(); }
  int64_t extent(int64_t item, int axis) const {
    return extents_[item * rank() + axis];
  }

  // Returns the item of a patch, and writes its corner.
  int64_t Locate(int64_t patch, int64_t* corner) const;

 private:
  int64_t CountPositions(GridAxis axis, int64_t extent) const;

  std::vector<GridAxis> axes_;
  Cover cover_ = Cover::kNone;
  bool pads_ = false;
  std::vector<int64_t> extents_, counts_;  // For each item and axis.
  std::vector<int64_t> ends_;  // For each item, the patch after its last.
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_CORE_GEOMETRY_GRID_H_
