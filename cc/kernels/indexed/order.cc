#include "cc/kernels/indexed/order.h"

#include <algorithm>
#include <functional>
#include <optional>
#include <utility>

#include "cc/core/geometry/anchors.h"
#include "cc/core/geometry/range_index.h"
#include "cc/core/orders/draws.h"
#include "cc/core/orders/epochs.h"
#include "cc/core/orders/permutation.h"
#include "cc/kernels/common/op_call.h"

namespace tf_sliding {
namespace {

// Visits each window once: in table order, or shuffled. Or shuffles the windows
// that lie `every` apart, from a first one that each epoch draws.
class WholeOrder final : public EpochOrder {
 public:
  using EpochOrder::EpochOrder;

  int64_t size() const override { return num_windows_ / given_.every; }
  void Apply(int64_t epoch, absl::Span<int64_t> positions) const override {
    if (!given_.shuffle) return;
    Permutation(size(), given_.seed, epoch)
        .Apply(positions.data(), positions.size());
    if (given_.every == 1) return;
    const int64_t first = DrawPhase(given_.every + num_windows_ % given_.every,
                                    given_.seed, epoch);
    for (int64_t& number : positions) number = first + number * given_.every;
  }
  void Describe(ArgumentList* arguments) const override {
    arguments->push_back(absl::StrCat("shuffle=", int{given_.shuffle}));
    arguments->push_back(
        absl::StrCat("seed=", given_.shuffle ? given_.seed : 0));
    if (given_.every > 1)
      arguments->push_back(absl::StrCat("every=", given_.every));
  }
};

// Cuts table order into equal parts, which take turns.
class LaneOrder final : public EpochOrder {
 public:
  using EpochOrder::EpochOrder;

  int64_t size() const override { return given_.lanes * length_; }
  void Apply(int64_t, absl::Span<int64_t> positions) const override {
    for (int64_t& position : positions)
      position = position % given_.lanes * length_ + position / given_.lanes;
  }
  void Describe(ArgumentList* arguments) const override {
    arguments->push_back(absl::StrCat("lanes=", given_.lanes));
  }

 private:
  const int64_t length_ = num_windows_ / given_.lanes;
};

// Joins the epochs of another order, and visits every `step`th position of them
// from `start` on. Every iterator gets the same, whatever its own epoch.
class EndlessOrder final : public EpochOrder {
 public:
  EndlessOrder(std::unique_ptr<const EpochOrder> epochs,
               const OrderArguments& arguments)
      : EpochOrder(epochs->size(), arguments), epochs_(std::move(epochs)) {}

  int64_t size() const override { return kEndless; }
  int64_t EpochAt(int64_t position) const override {
    return static_cast<int64_t>(given_.first_epoch +
                                Place(position) / epochs_->size());
  }
  const EpochOrder& of_one_epoch() const override { return *epochs_; }
  int64_t WithinEpoch(int64_t position) const override {
    return Place(position) % epochs_->size();
  }

  // The positions must be consecutive.
  void Apply(int64_t, absl::Span<int64_t> positions) const override {
    const int64_t size = epochs_->size();
    while (!positions.empty()) {
      const int64_t epoch = EpochAt(positions[0]);
      const int64_t first = WithinEpoch(positions[0]);
      const auto some =
          positions.subspan(0, (size - 1 - first) / given_.endless_step + 1);
      for (size_t i = 0; i < some.size(); ++i)
        some[i] = first + i * given_.endless_step;
      epochs_->Apply(epoch, some);
      positions.remove_prefix(some.size());
    }
  }

  void Describe(ArgumentList* arguments) const override {
    arguments->push_back(absl::StrCat("endless start=", given_.endless_start));
    arguments->push_back(absl::StrCat("endless count=", given_.endless_step));
    arguments->push_back(absl::StrCat("epoch=", given_.first_epoch));
    epochs_->Describe(arguments);
  }

 private:
  __int128_t Place(int64_t position) const {
    return given_.endless_start + __int128_t{position} * given_.endless_step;
  }

  const std::unique_ptr<const EpochOrder> epochs_;
};

// Draws independently: a group, and then one of its windows by weight.
class DrawnOrder final : public EpochOrder {
 public:
  DrawnOrder(int64_t num_windows, const OrderArguments& arguments)
      : EpochOrder(num_windows, arguments) {
    if (const auto totals = given_.cumulative_weights.values(); !totals.empty())
      by_weight_.emplace(totals.data(), totals.size());
  }

  int64_t size() const override { return given_.draws; }

  void Apply(int64_t epoch, absl::Span<int64_t> positions) const override {
    const auto mix = given_.group_weights.values();
    const auto groups = given_.group_ends.values();
    DrawNumbers(groups.data(), mix.empty() ? nullptr : mix.data(),
                groups.size(), given_.seed, epoch, positions.data(),
                positions.size());
    if (!by_weight_) return;
    for (int64_t& number : positions) number = by_weight_->Find(number);
  }

  void Describe(ArgumentList* arguments) const override {
    arguments->push_back(absl::StrCat("draws=", given_.draws));
    arguments->push_back(absl::StrCat("seed=", given_.seed));
    arguments->push_back(
        absl::StrCat("digest of series=", given_.group_ends.Digest()));
    arguments->push_back(
        absl::StrCat("digest of weights=", given_.cumulative_weights.Digest()));
    if (given_.group_weights.values().empty()) return;
    arguments->push_back(
        absl::StrCat("weights of series=", given_.group_weights.Digest()));
  }

 private:
  std::optional<RangeIndex> by_weight_;
};

Status CheckWeights(int64_t num_windows, const OrderArguments& arguments) {
  const auto groups = arguments.group_ends.values();
  const auto mix = arguments.group_weights.values();
  const auto weights = arguments.cumulative_weights.values();
  if (!mix.empty() &&
      (mix.size() != groups.size() || mix.front() < 0 || mix.back() < 1 ||
       !std::is_sorted(mix.begin(), mix.end()))) {
    return InvalidArgument(
        "group_weights must be ", groups.size(),
        " numbers that never decrease from 0 on, and end above it.");
  }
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

Status OrderArguments::ParseBasic(OpKernelContext* ctx) {
  SLIDE_TRY(ParseScalarArgument(ctx, "seed", &seed));
  SLIDE_TRY(GetAttr(ctx, "shuffle", &shuffle));
  SLIDE_TRY(GetCount(ctx, "first_epoch", EpochCounter::kFirstDerived / 2,
                     &first_epoch));
  return GetCount(ctx, "draws", kMaxRunRows, &draws);
}

Status OrderArguments::Parse(OpKernelContext* ctx) {
  SLIDE_TRY(ParseBasic(ctx));
  SLIDE_TRY(GetCount(ctx, "every", kMaxRunRows, &every));
  if (tensorflow::HasNodeAttr(ctx->op_kernel().def(), "lanes"))
    SLIDE_TRY(GetCount(ctx, "lanes", kMaxRunRows, &lanes));
  SLIDE_TRY(GetCount(ctx, "endless_step", kMaxRunRows, &endless_step));
  SLIDE_TRY(ParseScalarArgument(ctx, "endless_start", &endless_start));
  SLIDE_TRY(IntVector::Parse(ctx, "group_ends", &group_ends));
  SLIDE_TRY(IntVector::Parse(ctx, "group_weights", &group_weights));
  return IntVector::Parse(ctx, "cumulative_weights", &cumulative_weights);
}

Status EpochOrder::Make(const OrderArguments& arguments, int64_t num_windows,
                        std::unique_ptr<const EpochOrder>* order) {
  if (arguments.every < 1 || (arguments.every > 1 && !arguments.shuffle) ||
      (arguments.lanes > 0 &&
       (arguments.is_random() || arguments.endless_step > 0))) {
    return InvalidArgument(
        "every must be positive, and 1 without shuffle, and lanes go with no "
        "other order. Got ",
        arguments.every, " and ", arguments.lanes, ".");
  }
  if (arguments.lanes > 0) {
    *order = std::make_unique<LaneOrder>(num_windows, arguments);
  } else if (arguments.draws > 0) {
    SLIDE_TRY(CheckWeights(num_windows, arguments));
    *order = std::make_unique<DrawnOrder>(num_windows, arguments);
  } else {
    *order = std::make_unique<WholeOrder>(num_windows, arguments);
  }
  if (arguments.endless_step == 0) return OkStatus();
  if (arguments.endless_start < 0 || (*order)->size() == 0) {
    return InvalidArgument(
        "An endless order needs a start of at least 0, and a window. Got ",
        arguments.endless_start, " and ", (*order)->size(), ".");
  }
  *order = std::make_unique<EndlessOrder>(std::move(*order), arguments);
  return OkStatus();
}

}  // namespace tf_sliding
