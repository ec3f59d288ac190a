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
  WholeOrder(int64_t num_windows, const OrderArguments& arguments)
      : num_windows_(num_windows),
        shuffle_(arguments.shuffle),
        seed_(shuffle_ ? arguments.seed : 0),
        every_(arguments.every) {}

  int64_t size() const override { return num_windows_ / every_; }
  bool is_random() const override { return shuffle_; }
  void Apply(int64_t epoch, absl::Span<int64_t> positions) const override {
    if (!shuffle_) return;
    Permutation(size(), seed_, epoch).Apply(positions.data(), positions.size());
    if (every_ == 1) return;
    const int64_t first =
        DrawPhase(every_ + num_windows_ % every_, seed_, epoch);
    for (int64_t& number : positions) number = first + number * every_;
  }
  void Describe(ArgumentList* arguments) const override {
    arguments->push_back(absl::StrCat("shuffle=", int{shuffle_}));
    arguments->push_back(absl::StrCat("seed=", seed_));
    if (every_ > 1) arguments->push_back(absl::StrCat("every=", every_));
  }

 private:
  const int64_t num_windows_;
  const bool shuffle_;
  const int64_t seed_;
  const int64_t every_;
};

// Cuts table order into equal parts, which take turns.
class LaneOrder final : public EpochOrder {
 public:
  LaneOrder(int64_t num_windows, int64_t lanes)
      : lanes_(lanes), length_(num_windows / lanes) {}

  int64_t size() const override { return lanes_ * length_; }
  bool is_random() const override { return false; }
  void Apply(int64_t, absl::Span<int64_t> positions) const override {
    for (int64_t& position : positions)
      position = position % lanes_ * length_ + position / lanes_;
  }
  void Describe(ArgumentList* arguments) const override {
    arguments->push_back(absl::StrCat("lanes=", lanes_));
  }

 private:
  const int64_t lanes_;
  const int64_t length_;
};

// Joins the epochs of another order, and visits every `step`th position of them
// from `start` on. Every iterator gets the same, whatever its own epoch.
class EndlessOrder final : public EpochOrder {
 public:
  EndlessOrder(std::unique_ptr<const EpochOrder> epochs,
               const OrderArguments& arguments)
      : epochs_(std::move(epochs)),
        first_epoch_(arguments.first_epoch),
        start_(arguments.endless_start),
        step_(arguments.endless_step) {}

  int64_t size() const override { return kEndless; }
  bool is_endless() const override { return true; }
  bool is_random() const override { return epochs_->is_random(); }
  int64_t EpochAt(int64_t position) const override {
    return static_cast<int64_t>(first_epoch_ +
                                Place(position) / epochs_->size());
  }

  // The positions must be consecutive.
  void Apply(int64_t, absl::Span<int64_t> positions) const override {
    const int64_t size = epochs_->size();
    while (!positions.empty()) {
      const int64_t epoch = EpochAt(positions[0]);
      const int64_t first = Place(positions[0]) % size;
      const auto some = positions.subspan(0, (size - 1 - first) / step_ + 1);
      for (size_t i = 0; i < some.size(); ++i) some[i] = first + i * step_;
      epochs_->Apply(epoch, some);
      positions.remove_prefix(some.size());
    }
  }

  void Describe(ArgumentList* arguments) const override {
    arguments->push_back(absl::StrCat("endless start=", start_));
    arguments->push_back(absl::StrCat("endless count=", step_));
    arguments->push_back(absl::StrCat("epoch=", first_epoch_));
    epochs_->Describe(arguments);
  }

 private:
  __int128_t Place(int64_t position) const {
    return start_ + __int128_t{position} * step_;
  }

  const std::unique_ptr<const EpochOrder> epochs_;
  const int64_t first_epoch_;
  const int64_t start_;
  const int64_t step_;
};

// Draws independently: a group, and then one of its windows by weight.
class DrawnOrder final : public EpochOrder {
 public:
  explicit DrawnOrder(const OrderArguments& arguments)
      : size_(arguments.draws),
        seed_(arguments.seed),
        groups_(arguments.group_ends),
        group_weights_(arguments.group_weights),
        weights_(arguments.cumulative_weights) {
    if (const auto totals = weights_.values(); !totals.empty())
      by_weight_.emplace(totals.data(), totals.size());
  }

  int64_t size() const override { return size_; }
  bool is_random() const override { return true; }

  void Apply(int64_t epoch, absl::Span<int64_t> positions) const override {
    const auto mix = group_weights_.values();
    Draws(groups_.values().data(), mix.empty() ? nullptr : mix.data(),
          groups_.values().size(), seed_, epoch)
        .Apply(positions.data(), positions.size());
    if (!by_weight_) return;
    for (int64_t& number : positions) number = by_weight_->Find(number);
  }

  void Describe(ArgumentList* arguments) const override {
    arguments->push_back(absl::StrCat("draws=", size_));
    arguments->push_back(absl::StrCat("seed=", seed_));
    arguments->push_back(absl::StrCat("digest of series=", groups_.Digest()));
    arguments->push_back(absl::StrCat("digest of weights=", weights_.Digest()));
    if (group_weights_.values().empty()) return;
    arguments->push_back(
        absl::StrCat("weights of series=", group_weights_.Digest()));
  }

 private:
  const int64_t size_;
  const int64_t seed_;
  const IntVector groups_;
  // Each is cumulative, or empty.
  const IntVector group_weights_;
  const IntVector weights_;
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

Status GetCount(tensorflow::OpKernelContext* ctx, absl::string_view name,
                int64_t most, int64_t* value) {
  SLIDE_TRY(GetAttr(ctx, name, value));
  if (*value >= 0 && *value <= most) return OkStatus();
  return InvalidArgument(name, " must be from 0 to ", most, ", got ", *value,
                         ".");
}

}  // namespace

Status OrderArguments::ParseBasic(tensorflow::OpKernelContext* ctx) {
  SLIDE_TRY(tensorflow::data::ParseScalarArgument(ctx, "seed", &seed));
  SLIDE_TRY(GetAttr(ctx, "shuffle", &shuffle));
  SLIDE_TRY(GetCount(ctx, "first_epoch", EpochCounter::kFirstDerived / 2,
                     &first_epoch));
  return GetCount(ctx, "draws", kMaxRunRows, &draws);
}

Status OrderArguments::Parse(tensorflow::OpKernelContext* ctx) {
  SLIDE_TRY(ParseBasic(ctx));
  SLIDE_TRY(GetCount(ctx, "every", kMaxRunRows, &every));
  if (tensorflow::HasNodeAttr(ctx->op_kernel().def(), "lanes"))
    SLIDE_TRY(GetCount(ctx, "lanes", kMaxRunRows, &lanes));
  SLIDE_TRY(GetCount(ctx, "endless_step", kMaxRunRows, &endless_step));
  SLIDE_TRY(tensorflow::data::ParseScalarArgument(ctx, "endless_start",
                                                  &endless_start));
  SLIDE_TRY(IntVector::Parse(ctx, "group_ends", &group_ends));
  SLIDE_TRY(IntVector::Parse(ctx, "group_weights", &group_weights));
  return IntVector::Parse(ctx, "cumulative_weights", &cumulative_weights);
}

Status EpochOrder::Make(const OrderArguments& arguments, int64_t num_windows,
                        std::unique_ptr<const EpochOrder>* order) {
  const bool is_random = arguments.shuffle || arguments.draws > 0;
  if (arguments.every < 1 || (arguments.every > 1 && !arguments.shuffle) ||
      (arguments.lanes > 0 && (is_random || arguments.endless_step > 0))) {
    return InvalidArgument(
        "every must be positive, and 1 without shuffle, and lanes go with no "
        "other order. Got ",
        arguments.every, " and ", arguments.lanes, ".");
  }
  if (arguments.lanes > 0) {
    *order = std::make_unique<LaneOrder>(num_windows, arguments.lanes);
  } else if (arguments.draws > 0) {
    SLIDE_TRY(CheckWeights(num_windows, arguments));
    *order = std::make_unique<DrawnOrder>(arguments);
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
