#include "cc/kernels/table/drawn_order.h"

#include <algorithm>
#include <functional>
#include <optional>
#include <utility>

#include "cc/core/anchors.h"
#include "cc/core/draws.h"
#include "cc/core/range_index.h"
#include "cc/kernels/table/int_vector.h"

namespace tf_sliding {
namespace {

class DrawnOrder final : public EpochOrder {
 public:
  DrawnOrder(int64_t size, int64_t seed, IntVector groups,
             std::optional<IntVector> tickets)
      : size_(size),
        seed_(seed),
        groups_(std::move(groups)),
        tickets_(std::move(tickets)) {
    if (tickets_)
      holders_.emplace(tickets_->values().data(), tickets_->values().size());
  }

  int64_t size() const override { return size_; }
  bool is_random() const override { return true; }

  void Apply(int64_t epoch, absl::Span<int64_t> positions) const override {
    Draws(groups_.values().data(), groups_.values().size(), seed_, epoch)
        .Apply(positions.data(), positions.size());
    if (!holders_) return;
    for (int64_t& ticket : positions) ticket = holders_->Find(ticket);
  }

  void Describe(ArgumentList* arguments) const override {
    arguments->push_back(absl::StrCat("draws=", size_));
    arguments->push_back(absl::StrCat("seed=", seed_));
    arguments->push_back(absl::StrCat("digest of series=", groups_.Digest()));
    arguments->push_back(
        absl::StrCat("digest of weights=", tickets_ ? tickets_->Digest() : 0));
  }

 private:
  const int64_t size_;
  const int64_t seed_;
  const IntVector groups_;
  const std::optional<IntVector> tickets_;
  std::optional<RangeIndex> holders_;  // Over `tickets_`.
};

}  // namespace

Status MakeDrawnOrder(const TableInputs& inputs, int64_t num_draws,
                      int64_t num_windows, int64_t seed,
                      std::unique_ptr<const EpochOrder>* order) {
  if (num_draws < 1 || num_draws > kMaxRunRows) {
    return InvalidArgument("draws must be from 0 to ", kMaxRunRows, ", got ",
                           num_draws, ".");
  }
  std::optional<IntVector> tickets;
  if (!inputs.cumulative_weights.values().empty())
    tickets = inputs.cumulative_weights;

  int64_t num_tickets = num_windows;
  if (tickets) {
    const absl::Span<const int64_t> ends = tickets->values();
    if (static_cast<int64_t>(ends.size()) != num_windows || ends.front() < 0 ||
        !std::is_sorted(ends.begin(), ends.end())) {
      return InvalidArgument("The cumulative weights must be ", num_windows,
                             " numbers, one for each window, that never "
                             "decrease from 0 on. There are ",
                             ends.size(), ".");
    }
    num_tickets = ends.back();
  }
  const auto ends = inputs.group_ends.values();
  if (ends.empty() || ends.front() < 1 || ends.back() != num_tickets ||
      std::adjacent_find(ends.begin(), ends.end(), std::greater_equal<>()) !=
          ends.end()) {
    return InvalidArgument(
        "group_ends must increase from above 0 to the total weight, ",
        num_tickets, ".");
  }
  *order = std::make_unique<DrawnOrder>(num_draws, seed, inputs.group_ends,
                                        std::move(tickets));
  return OkStatus();
}

}  // namespace tf_sliding
