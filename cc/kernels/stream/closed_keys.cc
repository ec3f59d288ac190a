#include "cc/kernels/stream/closed_keys.h"

#include <utility>

#include "cc/kernels/common/values.h"

namespace tf_sliding {

Status ClosedKeys::Open(const RunFields& fields,
                        absl::Span<const RowTensor> components, int64_t row) {
  fields.EncodeKey(components, row, &key_);
  const std::optional<uint64_t> before = std::exchange(open_, HashOfKey(key_));
  if (!before || before == open_) return OkStatus();
  const bool returns = closed_.Has(*open_);
  closed_.Add(*before);
  if (!returns || fields.Starts(components, row)) return OkStatus();

  std::string name;
  for (int component : fields.keys) {
    const RowTensor& rows = components[component];
    const Tensor value(rows.dtype(), rows.row_shape());
    CopyValues(rows.dtype(), rows.row(row), rows.row_bytes(), BytesOf(value));
    absl::StrAppend(&name, name.empty() ? "" : ", ",
                    value.SummarizeValue(3, /*print_v2=*/true));
  }
  return InvalidArgument(
      "The key ", name,
      " returns after rows of another key, so the windows across that point "
      "would be lost. If keys take turns, set `open_keys` to at least their "
      "number, such as open_keys=1000. If a key is reused for a new series, as "
      "after a `repeat`, pass open_keys=1.");
}

}  // namespace tf_sliding
