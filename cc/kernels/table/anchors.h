#ifndef TF_SLIDING_CC_KERNELS_TABLE_ANCHORS_H_
#define TF_SLIDING_CC_KERNELS_TABLE_ANCHORS_H_

#include <algorithm>
#include <numeric>
#include <optional>
#include <vector>

#include "cc/core/geometry/anchors.h"
#include "cc/core/geometry/offsets.h"
#include "cc/core/geometry/range_index.h"
#include "cc/kernels/common/op_call.h"
#include "cc/kernels/table/runs.h"

namespace tf_sliding {

// Which rows of a table are anchors. They are numbered in increasing order,
// which is table order, and each one's window fits its run. Immutable.
class TableAnchors {
 public:
  // The op's `anchors`: listed one by one or, with an `anchor_step`, the first
  // of each run. Refuses one whose `required` offsets leave its run.
  Status Parse(OpKernelContext* ctx, const TableRuns& runs, Reach required) {
    SLIDE_TRY(IntVector::Parse(ctx, "anchors", &given_));
    SLIDE_TRY(GetAttr(ctx, "anchor_step", &step_));
    if (step_ != 0)
      return Space(runs, required,
                   AttrOrZero<int64_t>(ctx, "anchor_overshoot"));
    size_ = given_.values().size();
    return CheckListed(runs, required);
  }

  int64_t size() const { return size_; }

  // Replaces each number in `[0, size())` by the row of that anchor.
  void Locate(absl::Span<int64_t> numbers) const {
    const int64_t step = step_;
    const auto row = [&](int64_t run, int64_t number) {
      const int64_t spaced = lasts_[run] - (ends_[run] - 1 - number) * step;
      return caps_.empty() ? spaced : std::min(spaced, caps_[run]);
    };
    if (step == 0) {
      const int64_t* rows = given_.values().data();
      for (int64_t& number : numbers) number = rows[number];
    } else if (index_) {
      for (int64_t& number : numbers)
        number = row(index_->Find(number), number);
    } else if (!numbers.empty()) {
      const int64_t first = row(0, 0);
      if (step != 1) {
        for (int64_t& number : numbers) number = first + number * step;
      } else if (first != 0) {
        // Only a sum is vectorised.
        for (int64_t& number : numbers) number += first;
      }
    }
  }

  // Stands for the anchors in a checkpoint, and visits them all. Part of the
  // format.
  uint64_t FullDigest() const {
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

  // Stands for the anchors in the checkpoints of files, which may have too many
  // to visit. Part of the format.
  uint64_t BriefDigest() const {
    if (step_ == 0) return given_.Digest();
    return Digest(caps_, Digest(lasts_, Digest(ends_, step_)));
  }

 private:
  Status CheckListed(const TableRuns& runs, Reach required) const {
    const absl::Span<const int64_t> rows = given_.values();
    auto row = rows.begin();
    int64_t begin = 0;
    for (int64_t end : runs.ends()) {
      int64_t least = begin - required.lowest;
      for (;
           row != rows.end() && *row >= least && *row < end - required.highest;
           ++row) {
        least = *row + 1;
      }
      begin = end;
    }
    if (row != rows.end()) {
      return InvalidArgument("Anchor ", *row,
                             " is out of order, or its window leaves its run.");
    }
    return OkStatus();
  }

  Status Space(const TableRuns& runs, Reach required, int64_t overshoot) {
    if (step_ < 1 || given_.values().size() != runs.ends().size()) {
      return InvalidArgument(
          "Spaced anchors need a positive step and a first one for each of ",
          runs.ends().size(), " runs, got the step ", step_, " and ",
          given_.values().size(), ".");
    }
    if (overshoot < -kMaxRunRows / 2 || overshoot >= step_ ||
        overshoot > kMaxRunRows / 2) {
      return InvalidArgument(
          "anchor_overshoot must be within 2^61 of 0 and less than the step, ",
          step_, ", got ", overshoot, ".");
    }
    int64_t begin = 0;
    for (size_t run = 0; run < runs.ends().size(); begin = runs.ends()[run++]) {
      const int64_t first = given_.values()[run];
      if (first < begin - required.lowest) {
        return InvalidArgument("Anchor ", first,
                               " has a window that begins before its run.");
      }
      const int64_t limit = runs.ends()[run] - required.highest;
      const int64_t earliest = begin - required.lowest;
      const int64_t latest = std::max(limit + overshoot - 1, earliest);
      if (first > latest || limit <= earliest) continue;
      const int64_t steps = (latest - first) / step_;
      if (overshoot > 0) caps_.push_back(limit - 1);
      lasts_.push_back(first + steps * step_);
      ends_.push_back(size_ += steps + 1);
    }
    if (ends_.size() > 1 || !caps_.empty())
      index_.emplace(ends_.data(), ends_.size());
    return OkStatus();
  }

  IntVector given_;
  int64_t step_ = 0;  // 0 if they are listed.
  int64_t size_ = 0;
  // With a step, for each run that has anchors: the last one, the number after
  // its own and, if the last may overshoot, the row that it is moved back to.
  std::vector<int64_t> lasts_, ends_, caps_;
  std::optional<RangeIndex> index_;  // Over `ends_`, unless one sum will do.
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_TABLE_ANCHORS_H_
