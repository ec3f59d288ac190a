#ifndef TF_SLIDING_CC_CORE_GEOMETRY_GRID_H_
#define TF_SLIDING_CC_CORE_GEOMETRY_GRID_H_

#include <algorithm>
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
  bool AddItem(const int64_t* extents, int64_t most) {
    __int128_t patches = 1;
    for (int i = 0; i < rank(); ++i) {
      extents_.push_back(extents[i]);
      counts_.push_back(CountPositions(axes_[i], extents[i]));
      // A later axis may yet have no position.
      patches = std::min(patches * counts_.back(), __int128_t{most} + 1);
    }
    if (size() + patches > most) return false;
    ends_.push_back(size() + static_cast<int64_t>(patches));
    return true;
  }

  int rank() const { return axes_.size(); }
  int64_t size() const { return ends_.empty() ? 0 : ends_.back(); }
  int64_t extent(int64_t item, int axis) const {
    return extents_[item * rank() + axis];
  }

  // Returns the item of a patch, and writes its corner.
  int64_t Locate(int64_t patch, int64_t* corner) const {
    const int64_t item =
        std::upper_bound(ends_.begin(), ends_.end(), patch) - ends_.begin();
    if (item > 0) patch -= ends_[item - 1];
    for (int i = rank(); i-- > 0;) {
      const int64_t count = counts_[item * rank() + i];
      const int64_t index = patch % count;
      const int64_t last =
          std::max<int64_t>(extent(item, i) - axes_[i].size, 0);
      const bool is_moved = cover_ == Cover::kLastCorner && index == count - 1;
      corner[i] = is_moved ? last : index * axes_[i].shift;
      patch /= count;
    }
    return item;
  }

 private:
  int64_t CountPositions(GridAxis axis, int64_t extent) const {
    const int64_t last = extent - axis.size;
    if (last < 0) return pads_ && extent > 0;
    const int64_t count = last / axis.shift + 1;
    if (cover_ == Cover::kNone || last % axis.shift == 0) return count;
    // Every corner lies inside the item.
    return count +
           (cover_ != Cover::kPad || count <= (extent - 1) / axis.shift);
  }

  std::vector<GridAxis> axes_;
  Cover cover_ = Cover::kNone;
  bool pads_ = false;
  std::vector<int64_t> extents_, counts_;  // For each item and axis.
  std::vector<int64_t> ends_;  // For each item, the patch after its last.
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_CORE_GEOMETRY_GRID_H_
