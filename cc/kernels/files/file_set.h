#ifndef TF_SLIDING_CC_KERNELS_FILES_FILE_SET_H_
#define TF_SLIDING_CC_KERNELS_FILES_FILE_SET_H_

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "cc/kernels/files/mapped_file.h"

namespace tf_sliding {

using FileSet = std::deque<MappedFile>;

// Sets `*files`, which is null. Datasets with one `id` share the files that the
// first of them opened and pinned. With an empty `id`, they do neither.
Status OpenFileSet(const std::string& id, const std::vector<FileSpec>& specs,
                   std::shared_ptr<const FileSet>* files);

// Likewise, for an op's `file_set_id`, `file_paths`, `file_sizes` and
// `file_checksums`.
Status OpenFileSet(OpKernelContext* ctx, std::shared_ptr<const FileSet>* files);

// Fails if any file has changed.
Status CheckUnchanged(const FileSet& files);

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_FILES_FILE_SET_H_
