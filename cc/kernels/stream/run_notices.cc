#include "cc/kernels/stream/run_notices.h"

#include "tensorflow/core/platform/logging.h"

namespace tf_sliding {
namespace {

constexpr char kNumShortKey[] = "short_runs.streak";
constexpr char kShortLongestKey[] = "short_runs.longest";
constexpr char kSeenLongKey[] = "short_runs.seen_long";

}  // namespace

void RunNotices::RunEnded(int64_t rows, bool is_last) {
  if (plan_.run_fields.keys.empty()) return;
  const int64_t span = plan_.rule.full.span();
  short_runs_.Record(rows, span);
  if (!short_runs_.Suspicious(is_last) || warned_->exchange(true)) return;
  LOG(WARNING)
      << "tf_sliding: " << short_runs_.num_short() << " of the last "
      << short_runs_.num_recent() << " runs were shorter than the " << span
      << " rows that the selection spans; the longest had "
      << short_runs_.longest()
      << ". If rows of different keys take turns, raise `open_keys` from "
      << plan_.open_keys << " to the number of those keys, or use from_table.";
}

void RunNotices::KeyCameBack() {
  if (warned_->load() || warned_->exchange(true)) return;
  LOG(WARNING)
      << "tf_sliding: more than open_keys=" << plan_.open_keys
      << " keys take turns. One came back after its run was ended to make "
         "room, so the windows across that point are lost. Raise `open_keys`.";
}

Status RunNotices::Save(StateWriter& writer) const {
  SLIDE_TRY(writer.WriteInt(kNumShortKey, short_runs_.num_short()));
  SLIDE_TRY(writer.WriteInt(kShortLongestKey, short_runs_.longest()));
  return writer.WriteInt(kSeenLongKey, short_runs_.seen_long());
}

Status RunNotices::Restore(const StateReader& reader) {
  int64_t num_short = 0, longest = 0;
  bool seen_long = false;
  SLIDE_TRY(
      reader.ReadInt(kNumShortKey, 0, ShortRuns::kRemembered, &num_short));
  SLIDE_TRY(reader.ReadInt(kShortLongestKey, 0, kMaxSpan, &longest));
  SLIDE_TRY(reader.ReadBool(kSeenLongKey, &seen_long));
  short_runs_ = ShortRuns(num_short, longest, seen_long);
  return OkStatus();
}

}  // namespace tf_sliding
