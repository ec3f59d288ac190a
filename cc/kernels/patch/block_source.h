#ifndef TF_SLIDING_CC_KERNELS_PATCH_BLOCK_SOURCE_H_
#define TF_SLIDING_CC_KERNELS_PATCH_BLOCK_SOURCE_H_

#include <string>

#include "cc/kernels/indexed/order.h"

namespace tf_sliding {

// The patches that an epoch visits from `position` on, and the blocks that hold
// them. The layout is shared with Python, whose memory the pointers refer to.
struct Visits {
  int64_t epoch = 0;
  int64_t position = 0;
  int64_t count = 0;
  const int64_t* patches = nullptr;  // For each, its number and its block.
  int64_t num_blocks = 0;
  // For each block its item, and then the layout that `SetBlock` takes for each
  // field.
  const int64_t* blocks = nullptr;
  const char* error = nullptr;
};

// A line to tf_sliding/_patches/lazy/bridge.py, since only Python can read lazy
// arrays. They stay alive while it is open. Not thread-safe.
class BlockSource {
 public:
  explicit BlockSource(std::string id);
  BlockSource(const BlockSource&) = delete;
  ~BlockSource();

  const std::string& id() const { return id_; }
  Status Open();
  // Makes `visits` begin at its `position`. Earlier ones become invalid.
  Status Read(const EpochOrder& order, Visits* visits);

 private:
  const std::string id_;
  const int64_t line_;
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_PATCH_BLOCK_SOURCE_H_
