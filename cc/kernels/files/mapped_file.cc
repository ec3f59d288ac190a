#include "cc/kernels/files/mapped_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <ctime>
#include <map>
#include <system_error>

#include "absl/cleanup/cleanup.h"
#include "cc/core/crc32.h"
#include "cc/core/platform.h"

namespace tf_sliding {
namespace {

// File systems round their times by up to this much, so a file that was changed
// more recently can change again and keep its version.
constexpr int64_t kClockTickSeconds = 2;

// Reports `errno`.
Status CannotMap(const std::string& path) {
  const int error = errno;
  return Status(
      error == ENOENT ? absl::StatusCode::kNotFound
                      : absl::StatusCode::kFailedPrecondition,
      absl::StrCat(
          "Cannot map ", path, ": ", std::generic_category().message(error),
          ". Each process that reads its windows must find it at that path."));
}

template <typename... Parts>
Status Changed(const std::string& path, const Parts&... parts) {
  return FailedPrecondition(path, parts...,
                            ". It was cut short or replaced. Put it back, or "
                            "make the dataset again.");
}

Status Compare(const std::string& path, int descriptor,
               const FileSpec::Checksum& checksum) {
  char block[16 << 10];
  uint32_t crc = 0;
  int64_t position = checksum.begin;
  while (position < checksum.end) {
    const int64_t wanted =
        std::min<int64_t>(sizeof block, checksum.end - position);
    const int64_t bytes = pread(descriptor, block, wanted, position);
    if (bytes < 0) return CannotMap(path);
    if (bytes == 0) break;
    crc = Crc32({block, static_cast<size_t>(bytes)}, crc);
    position += bytes;
  }
  if (position == checksum.end && crc == checksum.crc) return OkStatus();
  return Changed(path, " has another header than when the dataset was made");
}

auto VersionOf(const struct stat& file) {
  return std::tuple(file.st_dev, file.st_ino, file.st_size,
                    ChangeTime(file).tv_sec, ChangeTime(file).tv_nsec);
}

auto IdentityOf(const struct stat& file) {
  return std::tuple(file.st_ino, WriteTime(file).tv_sec,
                    WriteTime(file).tv_nsec);
}

// The process's maps, by path and version. Some file systems give different
// files one inode number, so the version alone would not do.
struct OpenMaps {
  using Key = std::pair<std::string, decltype(VersionOf({}))>;

  Mutex mutex;
  std::map<Key, std::weak_ptr<std::byte*>> by_key SLIDE_GUARDED_BY(mutex);
};

// Sets `*map`, which is null, to the process's map of this version of the file.
Status FindOrMakeMap(const std::string& path, int descriptor,
                     const struct stat& file,
                     std::shared_ptr<std::byte*>* map) {
  static OpenMaps& maps = *new OpenMaps();
  const OpenMaps::Key key{path, VersionOf(file)};
  const size_t size = file.st_size;
  const auto release = [key, size](std::byte** data) {
    if (*data != nullptr) munmap(*data, size);
    delete data;
    const Lock lock(maps.mutex);
    const auto known = maps.by_key.find(key);
    if (known != maps.by_key.end() && known->second.expired())
      maps.by_key.erase(known);
  };
  // Made before the lock is taken, as its release takes that too.
  const std::shared_ptr<std::byte*> fresh(new std::byte*(), release);
  const Lock lock(maps.mutex);
  std::weak_ptr<std::byte*>& known = maps.by_key[key];
  if ((*map = known.lock())) return OkStatus();
  if (maps.by_key.size() > MappedFile::kMaxFiles) {
    return ResourceExhausted("Cannot map ", path,
                             ": a process may have at most ",
                             MappedFile::kMaxFiles,
                             " files mapped. Join small files, or delete the "
                             "datasets that are no longer read.");
  }
  if (size > 0) {
    // A FUSE mount with `direct_io` refuses a shared map, even to read.
    void* data = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (data == MAP_FAILED) return CannotMap(path);
    *fresh = static_cast<std::byte*>(data);
  }
  known = *map = fresh;
  return OkStatus();
}

}  // namespace

template <typename Use>
Status MappedFile::Verify(Use use) const {
  const int64_t now = std::time(nullptr);
  // Otherwise a pipe in the file's place would wait for a writer.
  const int descriptor =
      open(path().c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) return CannotMap(path());
  const absl::Cleanup closer = [descriptor] { close(descriptor); };
  struct stat found;
  if (fstat(descriptor, &found) != 0) return CannotMap(path());
  if (!S_ISREG(found.st_mode)) return Changed(path(), " is not a regular file");
  if (found.st_size != size()) {
    return Changed(path(), " has ", found.st_size, " bytes, but had ", size(),
                   " when the dataset was made");
  }
  for (const FileSpec::Checksum& checksum : spec_.checksums)
    SLIDE_TRY(Compare(path(), descriptor, checksum));
  if (pinned_ && *pinned_ != Identity(IdentityOf(found))) {
    return FailedPrecondition(
        path(),
        " was written to or replaced after the dataset was made, so its "
        "windows may no longer fit it. Make the dataset again.");
  }
  if (found.st_ctime < now - kClockTickSeconds) {
    const Lock lock(mutex_);
    verified_ = VersionOf(found);
  }
  return use(descriptor, found);
}

Status MappedFile::Open(bool pins) {
  if (path().find('\0') != std::string::npos) {
    return InvalidArgument("A path holds a NUL, after ", path().c_str(), ".");
  }
  return Verify([this, pins](int descriptor, const struct stat& found) {
    if (pins) pinned_ = IdentityOf(found);
    return FindOrMakeMap(path(), descriptor, found, &map_);
  });
}

Status MappedFile::CheckUnchanged() const {
  struct stat found;
  if (stat(path().c_str(), &found) != 0) return OkStatus();
  if (const Lock lock(mutex_); verified_ == Version(VersionOf(found)))
    return OkStatus();
  return Verify([](int, const struct stat&) { return OkStatus(); });
}

void MappedFile::WillRead(const std::byte* begin, const std::byte* end) {
  static const uintptr_t page_bytes = sysconf(_SC_PAGESIZE);
  begin -= reinterpret_cast<uintptr_t>(begin) % page_bytes;
  madvise(const_cast<std::byte*>(begin), end - begin, MADV_WILLNEED);
}

}  // namespace tf_sliding
