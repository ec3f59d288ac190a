#include "cc/kernels/files/file_inputs.h"

#include "cc/kernels/common/int_vector.h"

namespace tf_sliding {

Status ParseFileSpecs(tensorflow::OpKernelContext* ctx,
                      std::vector<FileSpec>* specs) {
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
  for (int64_t i = 0; i < count; ++i) {
    specs->push_back(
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
    (*specs)[file].checksums.push_back(checksum);
  }
  return OkStatus();
}

}  // namespace tf_sliding
