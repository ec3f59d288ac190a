#ifndef TF_SLIDING_CC_KERNELS_TABLE_MAPPED_FILE_H_
#define TF_SLIDING_CC_KERNELS_TABLE_MAPPED_FILE_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <tuple>

#include "cc/kernels/shared/common.h"

namespace tf_sliding {

// A whole file, mapped read-only. It holds no descriptor. All datasets of a
// process share one map of each file, as the system limits their number.
class MappedFile {
 public:
  // Linux allows a process 65,530 maps by default, its heap's among them.
  // `from_files` has this number too.
  static constexpr int64_t kMaxFiles = 50'000;

  // Refuses a file that has not `size` bytes, or does not begin with `header`.
  static Status Open(const std::string& path, int64_t size,
                     absl::string_view header,
                     std::shared_ptr<const MappedFile>* file);

  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  const std::byte* data() const { return data_; }
  int64_t size() const { return std::get<2>(identity_); }

  // Fails if the file has shrunk, since to read past its end kills the process.
  Status CheckWhole(const std::string& path) const;

  // Has the system start to read these bytes of some map, without waiting.
  static void WillRead(const std::byte* begin, const std::byte* end);

 private:
  using Identity =
      std::tuple<uint64_t, uint64_t, int64_t>;  // Device, inode, size.
  struct Registry;

  explicit MappedFile(Identity identity) : identity_(identity) {}

  static Registry& registry();
  static Status Map(const std::string& path, int descriptor, Identity identity,
                    std::shared_ptr<const MappedFile>* file);

  const Identity identity_;
  std::byte* data_ = nullptr;
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_TABLE_MAPPED_FILE_H_
