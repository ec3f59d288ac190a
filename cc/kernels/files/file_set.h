#ifndef TF_SLIDING_CC_KERNELS_FILES_FILE_SET_H_
#define TF_SLIDING_CC_KERNELS_FILES_FILE_SET_H_

#include <deque>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "cc/kernels/common/int_vector.h"
#include "cc/kernels/common/op_call.h"
#include "cc/kernels/files/mapped_file.h"

namespace tf_sliding {

using FileSet = std::deque<MappedFile>;

struct OpenSets {
  Mutex mutex;
  std::map<std::string, std::weak_ptr<const FileSet>> by_id
      SLIDE_GUARDED_BY(mutex);
};

// Sets `*files`, which is null. Datasets with one `id` share the files that the
// first of them opened and pinned. With an empty `id`, they do neither.
inline Status OpenFileSet(const std::string& id,
                          const std::vector<FileSpec>& specs,
                          std::shared_ptr<const FileSet>* files) {
  static OpenSets& sets = *new OpenSets();
  if (const Lock lock(sets.mutex); sets.by_id.count(id)) {
    if ((*files = sets.by_id[id].lock())) return OkStatus();
  }
  const std::shared_ptr<FileSet> fresh(new FileSet(), [id](FileSet* set) {
    delete set;
    const Lock lock(sets.mutex);
    if (sets.by_id[id].expired()) sets.by_id.erase(id);
  });
  for (const FileSpec& spec : specs)
    SLIDE_TRY(fresh->emplace_back(spec).Open(/*pins=*/!id.empty()));
  *files = fresh;
  if (id.empty()) return OkStatus();
  const Lock lock(sets.mutex);
  sets.by_id[id] = fresh;
  return OkStatus();
}

// Likewise, for an op's `file_set_id`, `file_paths`, `file_sizes` and
// `file_checksums`.
inline Status OpenFileSet(OpKernelContext* ctx,
                          std::shared_ptr<const FileSet>* files) {
  constexpr size_t kNumbersPerChecksum = 4;
  const Tensor* paths;
  IntVector sizes, checksums;
  SLIDE_TRY(ctx->input("file_paths", &paths));
  SLIDE_TRY(IntVector::Parse(ctx, "file_sizes", &sizes));
  SLIDE_TRY(IntVector::Parse(ctx, "file_checksums", &checksums));
  const int64_t count = sizes.values().size();
  const absl::Span<const int64_t> numbers = checksums.values();
  if (paths->NumElements() != count ||
      numbers.size() % kNumbersPerChecksum != 0) {
    return InvalidArgument(
        "Each file needs a path and a size, and each "
        "checksum 4 numbers, but there are ",
        paths->NumElements(), " paths, ", count, " sizes and ", numbers.size(),
        " numbers.");
  }
  std::vector<FileSpec> specs;
  for (int64_t i = 0; i < count; ++i) {
    specs.push_back(
        {paths->unaligned_flat<tstring>()(i), sizes.values()[i], {}});
  }
  for (size_t i = 0; i < numbers.size(); i += kNumbersPerChecksum) {
    const int64_t file = numbers[i];
    const FileSpec::Checksum checksum{numbers[i + 1], numbers[i + 2],
                                      numbers[i + 3]};
    if (file < 0 || file >= count || checksum.begin < 0 ||
        checksum.end < checksum.begin) {
      return InvalidArgument("A checksum names the bytes from ", checksum.begin,
                             " to ", checksum.end, " of file ", file,
                             ", and there are ", count, " files.");
    }
    specs[file].checksums.push_back(checksum);
  }
  std::string id;
  SLIDE_TRY(GetAttr(ctx, kFileSetId, &id));
  return OpenFileSet(id, specs, files);
}

// Fails if any file has changed.
inline Status CheckUnchanged(const FileSet& files) {
  for (const MappedFile& file : files) SLIDE_TRY(file.CheckUnchanged());
  return OkStatus();
}

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_FILES_FILE_SET_H_
