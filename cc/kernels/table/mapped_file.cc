#include "cc/kernels/table/mapped_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <map>
#include <system_error>

#include "absl/cleanup/cleanup.h"
#include "cc/core/mutex.h"

namespace tf_sliding {
namespace {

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
  return FailedPrecondition(
      path, parts...,
      ". It was cut short or replaced. Put it back, or call from_files again.");
}

Status OtherSize(const std::string& path, int64_t found, int64_t expected) {
  return Changed(path, " has ", found, " bytes, but had ", expected,
                 " when from_files read it");
}

}  // namespace

struct MappedFile::Registry {
  Mutex mutex;
  std::map<Identity, std::weak_ptr<const MappedFile>> files
      SLIDE_GUARDED_BY(mutex);
};

MappedFile::Registry& MappedFile::registry() {
  static Registry& registry = *new Registry();
  return registry;
}

Status MappedFile::Open(const std::string& path, int64_t size,
                        absl::string_view header,
                        std::shared_ptr<const MappedFile>* file) {
  if (path.find('\0') != std::string::npos) {
    return InvalidArgument("A path holds a NUL, after ", path.c_str(), ".");
  }
  // Otherwise a pipe in the file's place would wait for a writer.
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) return CannotMap(path);
  const absl::Cleanup closer = [descriptor] { close(descriptor); };
  struct stat found;
  if (fstat(descriptor, &found) != 0) return CannotMap(path);
  if (!S_ISREG(found.st_mode)) return Changed(path, " is not a regular file");
  if (found.st_size != size) return OtherSize(path, found.st_size, size);

  std::string beginning(header.size(), '\0');
  const int64_t bytes =
      pread(descriptor, beginning.data(), beginning.size(), 0);
  if (bytes < 0) return CannotMap(path);
  if (beginning.substr(0, bytes) != header) {
    return Changed(path, " has another header than when from_files read it");
  }
  return Map(path, descriptor, {found.st_dev, found.st_ino, size}, file);
}

Status MappedFile::Map(const std::string& path, int descriptor,
                       Identity identity,
                       std::shared_ptr<const MappedFile>* file) {
  // Made before the lock is taken, as its destructor takes that too.
  const std::shared_ptr<MappedFile> fresh(new MappedFile(identity));
  Registry& all = registry();
  const Lock lock(all.mutex);
  std::weak_ptr<const MappedFile>& known = all.files[identity];
  if ((*file = known.lock())) return OkStatus();
  if (all.files.size() > kMaxFiles) {
    return ResourceExhausted("Cannot map ", path,
                             ": a process may have at most ", kMaxFiles,
                             " files mapped. Join small files, or delete the "
                             "datasets that are no longer read.");
  }
  if (fresh->size() > 0) {
    void* data =
        mmap(nullptr, fresh->size(), PROT_READ, MAP_SHARED, descriptor, 0);
    if (data == MAP_FAILED) return CannotMap(path);
    fresh->data_ = static_cast<std::byte*>(data);
  }
  known = *file = fresh;
  return OkStatus();
}

MappedFile::~MappedFile() {
  if (data_ != nullptr) munmap(data_, size());
  Registry& all = registry();
  const Lock lock(all.mutex);
  const auto known = all.files.find(identity_);
  if (known != all.files.end() && known->second.expired())
    all.files.erase(known);
}

Status MappedFile::CheckWhole(const std::string& path) const {
  struct stat found;
  // The map outlives the file's name.
  const bool same = stat(path.c_str(), &found) == 0 &&
                    Identity{found.st_dev, found.st_ino, size()} == identity_;
  return same && found.st_size < size() ? OtherSize(path, found.st_size, size())
                                        : OkStatus();
}

void MappedFile::WillRead(const std::byte* begin, const std::byte* end) {
  static const uintptr_t page_bytes = sysconf(_SC_PAGESIZE);
  begin -= reinterpret_cast<uintptr_t>(begin) % page_bytes;
  madvise(const_cast<std::byte*>(begin), end - begin, MADV_WILLNEED);
}

}  // namespace tf_sliding
