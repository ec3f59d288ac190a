#ifndef TF_SLIDING_CC_KERNELS_FILES_MAPPED_FILE_H_
#define TF_SLIDING_CC_KERNELS_FILES_MAPPED_FILE_H_

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "cc/core/mutex.h"
#include "cc/kernels/common/common.h"

namespace tf_sliding {

// What a file was when its layout was read. It holds nothing that a copy of the
// file would lose, such as an inode number or a time.
struct FileSpec {
  // The CRC-32 of the bytes `[begin, end)`, which are a header or a schema.
  struct Checksum {
    int64_t begin;
    int64_t end;
    int64_t crc;
  };

  std::string path;
  int64_t size = 0;
  std::vector<Checksum> checksums;
};

// A whole file, mapped read-only. It holds no descriptor. All datasets of a
// process share one map of each file, as the system limits their number.
// Thread-safe.
class MappedFile {
 public:
  // Linux allows a process 65,530 maps by default, its heap's among them.
  // `from_files` has this number too.
  static constexpr int64_t kMaxFiles = 50'000;

  explicit MappedFile(FileSpec spec) : spec_(std::move(spec)) {}

  // Refuses a file that differs from the spec. To be called once, and first. If
  // it `pins` the file, a later write to it or a file in its place counts as a
  // change too, even if that fits the spec.
  Status Open(bool pins);

  // Refuses likewise a file that has changed since. Reading it would give
  // garbage or, past its end, kill the process. A deleted file is no error, as
  // its map outlives it.
  Status CheckUnchanged() const;

  const std::string& path() const { return spec_.path; }
  int64_t size() const { return spec_.size; }
  const std::byte* data() const { return *map_; }

  // Has the system start to read these bytes of some map, without waiting.
  static void WillRead(const std::byte* begin, const std::byte* end);

 private:
  // A file's device, inode and size, and the second and the nanosecond of its
  // last change.
  using Version = std::tuple<uint64_t, uint64_t, int64_t, int64_t, int64_t>;

  // A file's inode, and the second and the nanosecond of its last write. Unlike
  // its version, they outlast a new link, owner or mode.
  using Identity = std::tuple<uint64_t, int64_t, int64_t>;

  // Opens the file, compares it with the spec, and then returns
  // `use(descriptor, its stat)`.
  template <typename Use>
  Status Verify(Use use) const;

  const FileSpec spec_;
  std::shared_ptr<std::byte*> map_;  // Its address, which is null for no bytes.
  std::optional<Identity> pinned_;
  mutable Mutex mutex_;
  // While the file has this version, its headers need not be read again.
  mutable std::optional<Version> verified_ SLIDE_GUARDED_BY(mutex_);
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_FILES_MAPPED_FILE_H_
