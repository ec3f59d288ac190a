#include "cc/kernels/order/order.h"

#include <algorithm>
#include <functional>
#include <optional>
#include <utility>

#include "cc/core/anchors.h"
#include "cc/core/draws.h"
#include "cc/core/permutation.h"
#include "cc/core/range_index.h"
#include "cc/kernels/common/op_call.h"

namespace tf_sliding {
namespace {

// Visits each window once: in table order, or shuffled.
class WholeOrder final : public EpochOrder {
 public:
  WholeOrder(int64_t size, bool shuffle, int64_t seed)
      : size_(size), shuffle_(shuffle), seed_(shuffle ? seed : 0) {}

  int64_t size() const override { return size_; }
  bool is_random() const override { return shuffle_; }
  void Apply(int64_t epoch, absl::Span<int64_t> positions) const override {
    if (!shuffle_) return;
    Permutation(size_, seed_, epoch).Apply(positions.data(), positions.size());
  }
  void Describe(ArgumentList* arguments) const override {
    arguments->push_back(absl::StrCat("shuffle=", int{shuffle_}));
    arguments->push_back(absl::StrCat("seed=", seed_));
  }

 private:
  const int64_t size_;
  const bool shuffle_;
  const int64_t seed_;
};

// Draws independently: a group, and then one of its windows by weight.
class DrawnOrder final : public EpochOrder {
 public:
  DrawnOrder(int64_t size, int64_t seed, IntVector groups, IntVector weights)
      : size_(size),
        seed_(seed),
        groups_(std::move(groups)),
        weights_(std::move(weights)) {
    if (const auto totals = weights_.values(); !totals.empty())
      by_weight_.emplace(totals.data(), totals.size());
  }

  int64_t size() const override { return size_; }
  bool is_random() const override { return true; }

  void Apply(int64_t epoch, absl::Span<int64_t> positions) const override {
    Draws(groups_.values().data(), groups_.values().size(), seed_, epoch)
        .Apply(positions.data(), positions.size());
    if (!by_weight_) return;
    for (int64_t& number : positions) number = by_weight_->Find(number);
  }

  void Describe(ArgumentList* arguments) const override {
    arguments->push_back(absl::StrCat("draws=", size_));
    arguments->push_back(absl::StrCat("seed=", seed_));
    arguments->push_back(absl::StrCat("digest of series=", groups_.Digest()));
    arguments->push_back(absl::StrCat("digest of weights=", weights_.Digest()));
  }

 private:
  const int64_t size_;
  const int64_t seed_;
  const IntVector groups_;
  const IntVector weights_;  // Cumulative, or empty.
  std::optional<RangeIndex> by_weight_;
};

Status CheckWeights(int64_t num_windows, absl::Span<const int64_t> groups,
                    absl::Span<const int64_t> weights) {
  if (!weights.empty() &&
      (static_cast<int64_t>(weights.size()) != num_windows ||
       weights.front() < 0 ||
       !std::is_sorted(weights.begin(), weights.end()))) {
    return InvalidArgument("The cumulative weights must be ", num_windows,
                           " numbers, one for each window, that never "
                           "decrease from 0 on. There are ",
                           weights.size(), ".");
  }
  const int64_t total = weights.empty() ? num_windows : weights.back();
  if (groups.empty() || groups.front() < 1 || groups.back() != total ||
      std::adjacent_find(groups.begin(), groups.end(),
                         std::greater_equal<>()) != groups.end()) {
    return InvalidArgument(
        "group_ends must increase from above 0 to the total weight, ", total,
        ".");
  }
  return OkStatus();
}

}  // namespace

Status EpochOrder::Parse(tensorflow::OpKernelContext* ctx, int64_t num_windows,
                         IntVector group_ends, IntVector cumulative_weights,
                         std::unique_ptr<const EpochOrder>* order) {
  int64_t seed, draws;
  bool shuffle;
  SLIDE_TRY(tensorflow::data::ParseScalarArgument(ctx, "seed", &seed));
  SLIDE_TRY(GetAttr(ctx, "draws", &draws));
  SLIDE_TRY(GetAttr(ctx, "shuffle", &shuffle));
  if (draws == 0) {
    *order = std::make_unique<WholeOrder>(num_windows, shuffle, seed);
    return OkStatus();
  }
  if (draws < 0 || draws > kMaxRunRows) {
    return InvalidArgument("draws must be from 0 to ", kMaxRunRows, ", got ",
                           draws, ".");
  }
  SLIDE_TRY(CheckWeights(num_windows, group_ends.values(),
                         cumulative_weights.values()));
  *order = std::make_unique<DrawnOrder>(draws, seed, std::move(group_ends),
                                        std::move(cumulative_weights));
  return OkStatus();
}

}  // namespace tf_sliding
