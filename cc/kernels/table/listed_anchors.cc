#include "cc/kernels/table/listed_anchors.h"

#include <utility>

#include "cc/kernels/table/int_vector.h"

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

}  // namespace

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

}  // namespace tf_sliding
