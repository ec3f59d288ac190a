#include "cc/kernels/table/anchors.h"

#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "cc/core/geometry/anchors.h"
#include "cc/core/geometry/range_index.h"
#include "cc/kernels/common/op_call.h"

namespace tf_sliding {
namespace {

class ListedAnchors final : public TableAnchors {
 public:
  explicit ListedAnchors(IntVector rows) : rows_(std::move(rows)) {}

  int64_t size() const override { return rows_.values().size(); }
  void Locate(absl::Span<int64_t> numbers) const override {
    const int64_t* rows = rows_.values().data();
    for (int64_t& number : numbers) number = rows[number];
  }

  uint64_t BriefDigest() const override { return rows_.Digest(); }

 private:
  const IntVector rows_;
};

// Anchors that are computed, not stored.
class SpacedAnchors final : public TableAnchors {
 public:
  // For each run that has anchors: the last one, the number after its own and,
  // if the last may overshoot, the row that it is moved back to.
  SpacedAnchors(std::vector<int64_t> lasts, std::vector<int64_t> ends,
                std::vector<int64_t> caps, int64_t step)
      : lasts_(std::move(lasts)),
        ends_(std::move(ends)),
        caps_(std::move(caps)),
        step_(step) {
    if (ends_.size() > 1 || !caps_.empty())
      index_.emplace(ends_.data(), ends_.size());
  }

  int64_t size() const override { return ends_.empty() ? 0 : ends_.back(); }

  void Locate(absl::Span<int64_t> numbers) const override {
    if (index_) {
      for (int64_t& number : numbers)
        number = Row(index_->Find(number), number);
    } else if (!numbers.empty()) {
      const int64_t first = Row(0, 0), step = step_;
      if (step == 1) {
        // Only a sum is vectorised.
        if (first == 0) return;
        for (int64_t& number : numbers) number += first;
      } else {
        for (int64_t& number : numbers) number = first + number * step;
      }
    }
  }

  uint64_t BriefDigest() const override {
    return Digest(caps_, Digest(lasts_, Digest(ends_, step_)));
  }

 private:
  int64_t Row(int64_t run, int64_t number) const {
    const int64_t row = lasts_[run] - (ends_[run] - 1 - number) * step_;
    return caps_.empty() ? row : std::min(row, caps_[run]);
  }

  const std::vector<int64_t> lasts_;
  const std::vector<int64_t> ends_;
  const std::vector<int64_t> caps_;
  const int64_t step_;
  std::optional<RangeIndex> index_;  // Over `ends_`, unless one sum will do.
};

Status MakeListedAnchors(IntVector listed, const TableRuns& runs,
                         Reach required,
                         std::unique_ptr<const TableAnchors>* anchors) {
  const absl::Span<const int64_t> rows = listed.values();
  auto row = rows.begin();
  int64_t begin = 0;
  for (int64_t end : runs.ends()) {
    int64_t least = begin - required.lowest;
    for (; row != rows.end() && *row >= least && *row < end - required.highest;
         ++row) {
      least = *row + 1;
    }
    begin = end;
  }
  if (row != rows.end()) {
    return InvalidArgument("Anchor ", *row,
                           " is out of order, or its window leaves its run.");
  }
  *anchors = std::make_unique<ListedAnchors>(std::move(listed));
  return OkStatus();
}

Status MakeSpacedAnchors(const IntVector& firsts, int64_t step,
                         int64_t overshoot, const TableRuns& runs,
                         Reach required,
                         std::unique_ptr<const TableAnchors>* anchors) {
  if (step < 1 || firsts.values().size() != runs.ends().size()) {
    return InvalidArgument(
        "Spaced anchors need a positive step and a first one for each of ",
        runs.ends().size(), " runs, got the step ", step, " and ",
        firsts.values().size(), ".");
  }
  if (overshoot < 0 || overshoot >= step || overshoot > kMaxRunRows / 2) {
    return InvalidArgument(
        "anchor_overshoot must be at least 0 and less than the step, ", step,
        ", got ", overshoot, ".");
  }
  std::vector<int64_t> lasts, ends, caps;
  int64_t begin = 0, count = 0;
  for (size_t run = 0; run < runs.ends().size(); begin = runs.ends()[run++]) {
    const int64_t first = firsts.values()[run];
    if (first < begin - required.lowest) {
      return InvalidArgument("Anchor ", first,
                             " has a window that begins before its run.");
    }
    const int64_t limit = runs.ends()[run] - required.highest;
    if (first >= limit + overshoot || limit <= begin - required.lowest)
      continue;
    const int64_t steps = (limit + overshoot - 1 - first) / step;
    if (overshoot > 0) caps.push_back(limit - 1);
    lasts.push_back(first + steps * step);
    ends.push_back(count += steps + 1);
  }
  *anchors = std::make_unique<SpacedAnchors>(std::move(lasts), std::move(ends),
                                             std::move(caps), step);
  return OkStatus();
}

}  // namespace

Status TableAnchors::Parse(tensorflow::OpKernelContext* ctx,
                           const TableRuns& runs, Reach required,
                           int64_t overshoot,
                           std::unique_ptr<const TableAnchors>* anchors) {
  IntVector rows;
  int64_t step = 0;
  SLIDE_TRY(IntVector::Parse(ctx, "anchors", &rows));
  SLIDE_TRY(GetAttr(ctx, "anchor_step", &step));
  return step == 0 ? MakeListedAnchors(std::move(rows), runs, required, anchors)
                   : MakeSpacedAnchors(rows, step, overshoot, runs, required,
                                       anchors);
}

uint64_t TableAnchors::FullDigest() const {
  constexpr int64_t kBlock = 4096;
  uint64_t digest = 0;
  std::vector<int64_t> rows;
  for (int64_t first = 0; first < size(); first += kBlock) {
    rows.resize(std::min(kBlock, size() - first));
    std::iota(rows.begin(), rows.end(), first);
    Locate(absl::MakeSpan(rows));
    digest = Digest(rows, digest);
  }
  return digest;
}

}  // namespace tf_sliding
