#ifndef TF_SLIDING_CC_KERNELS_SHARED_DECODE_WINDOWS_H_
#define TF_SLIDING_CC_KERNELS_SHARED_DECODE_WINDOWS_H_

#include <cstddef>
#include <cstdint>

#include "cc/core/copy.h"
#include "cc/core/gather.h"
#include "cc/kernels/shared/column_rows.h"
#include "cc/kernels/shared/copy_windows.h"

namespace tf_sliding {

// As `Gather`, for rows that `decoder` must write, on up to `threads` threads.
// The error is that of the first window that fails.
Status DecodeWindows(const Resources& resources, int64_t threads,
                     const Offsets& offsets, WindowList windows, int64_t count,
                     const RowDecoder& decoder, const GatherSource& source,
                     CopyBytes copy, std::byte* out);

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_SHARED_DECODE_WINDOWS_H_
