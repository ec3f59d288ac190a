#include <optional>
#include <string>
#include <utility>

#include "cc/core/recent_set.h"
#include "cc/kernels/stream/run_source.h"

namespace tf_sliding {
namespace {

class SingleRun final : public RunSource {
 public:
  using RunSource::RunSource;

  OpenRun* current() override { return &run_; }
  Status Extend(Allocator* allocator, InputChunk& chunk,
                int64_t most) override {
    if (plan_.run_fields.check_keys && run_.rows() == 0) {
      SLIDE_TRY(OpenKey(chunk.components(), chunk.position()));
    }
    return run_.Extend(allocator, chunk, most);
  }
  void MoveWindows(ShuffleBuffer& buffer) override { run_.MoveWindows(buffer); }
  bool CloseCurrent() override { return false; }

 private:
  // Opens the key of `row`, the first of a run, and closes the one before. It
  // refuses a key that returns, but only once.
  Status OpenKey(absl::Span<const RowTensor> components, int64_t row) {
    const RunFields& fields = plan_.run_fields;
    fields.EncodeKey(components, row, &key_);
    const std::optional<uint64_t> before =
        std::exchange(open_, HashOfKey(key_));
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
        "number, such as open_keys=1000. If a key is reused for a new series, "
        "as after a `repeat`, pass open_keys=1.");
  }

  // Hashes of keys. They are only for a check, so no checkpoint holds them.
  std::optional<uint64_t> open_;
  RecentSet closed_;
  std::string key_;  // Kept only for its memory.
};

}  // namespace

std::unique_ptr<RunSource> MakeSingleRun(const StreamPlan& plan) {
  return std::make_unique<SingleRun>(plan);
}

}  // namespace tf_sliding
