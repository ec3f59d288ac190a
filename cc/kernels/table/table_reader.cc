#include <sys/resource.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "cc/kernels/element/element_builder.h"
#include "cc/kernels/table/table_plan.h"

namespace tf_sliding {
namespace {

// Notices when the process waits for the disk. Announcing a batch's windows to
// the system then has them read side by side, and no more than they need. But
// it costs more than the copy does if they are in the page cache.
class DiskWatch {
 public:
  // To be called once for each batch.
  bool IsCold() {
    // Asking takes as long as a small batch does, so in time it becomes rare.
    constexpr int64_t kBatchesBetweenLooks = 32;
    const int64_t quiet = batches_since_wait_++;
    rusage usage;
    if ((quiet < kColdBatches + 4 || quiet % kBatchesBetweenLooks == 0) &&
        getrusage(RUSAGE_SELF, &usage) == 0) {
      const int64_t before = std::exchange(major_faults_, usage.ru_majflt);
      if (before >= 0 && before != major_faults_) batches_since_wait_ = 0;
    }
    return batches_since_wait_ < kColdBatches;
  }

 private:
  // Announcing prevents most waits, so it lasts this long after one.
  static constexpr int64_t kColdBatches = 64;

  int64_t batches_since_wait_ = kColdBatches;
  int64_t major_faults_ = -1;
};

// Builds the elements of a table: the order turns positions into anchors, and
// their windows are copied from the rows. Not thread-safe.
class TableReader final : public ElementReader {
 public:
  TableReader(const TablePlan& plan, Batching elements,
              std::shared_ptr<BufferPool> pool)
      : plan_(plan), builder_(elements, std::move(pool)) {}

  Status Read(Resources resources, Split split,
              std::vector<Tensor>* element) override {
    resources.team = &team_;
    Tensor is_start;
    if (plan_.lane_shift)
      SLIDE_TRY(MarkLaneStarts(resources.allocator, split, &is_start));
    builder_.Expect(split.size(), /*last=*/true);
    for (int64_t used; split.size() > 0; split.begin += used) {
      const int64_t count =
          std::min(split.size(), ElementBuilder::kMaxWindowsPerAdd);
      const WindowList windows = ListWindows(split.epoch, split.begin, count);
      // The system reads ahead by itself if the windows come in order.
      if (plan_.rows.files() && plan_.order->is_random() && disk_.IsCold())
        AnnounceWindows(windows, count);
      SLIDE_TRY(builder_.Add(resources, plan_.selection, plan_.rows.columns(),
                             windows, count, &used));
    }
    SLIDE_TRY(builder_.Finish(resources, element));
    if (plan_.lane_shift) element->push_back(std::move(is_start));
    return OkStatus();
  }

  Status CheckFiles(Split split) override {
    while (plan_.rows.files() && split.size() > 0) {
      const Split some = split.TakeFront(ElementBuilder::kMaxWindowsPerAdd);
      SLIDE_TRY(plan_.rows.CheckFilesOf(
          ListWindows(some.epoch, some.begin, some.size()), some.size(),
          plan_.selection.Anchors(1).full));
    }
    return OkStatus();
  }

 private:
  // Sets `anchors_` to those at `count` positions from `position` on.
  void ListAnchors(int64_t epoch, int64_t position, int64_t count) {
    anchors_.resize(count);
    std::iota(anchors_.begin(), anchors_.end(), position);
    plan_.order->Apply(epoch, absl::MakeSpan(anchors_));
    plan_.anchors.Locate(absl::MakeSpan(anchors_));
  }

  WindowList ListWindows(int64_t epoch, int64_t position, int64_t count) {
    ListAnchors(epoch, position, count);
    if (!plan_.selection.NeedsRuns())
      return WindowList::AtAnchors(anchors_.data(), plan_.runs.num_rows());
    windows_.resize(count);
    for (int64_t i = 0; i < count; ++i) windows_[i].anchor = anchors_[i];
    plan_.runs.Enclose(absl::MakeSpan(windows_));
    return windows_.data();
  }

  Status MarkLaneStarts(Allocator* allocator, Split batch, Tensor* is_start) {
    const int64_t lanes = batch.size();
    SLIDE_TRY(Allocate(allocator, tensorflow::DT_BOOL, {lanes}, is_start));
    // The first batch is set against itself, so every lane starts there.
    ListAnchors(batch.epoch, std::max<int64_t>(batch.begin - lanes, 0), lanes);
    earlier_anchors_.swap(anchors_);
    ListAnchors(batch.epoch, batch.begin, lanes);
    bool* starts = is_start->flat<bool>().data();
    for (int64_t i = 0; i < lanes; ++i) {
      const int64_t earlier = earlier_anchors_[i];
      starts[i] = anchors_[i] - earlier != *plan_.lane_shift ||
                  anchors_[i] >= plan_.runs.ends()[plan_.runs.RunOf(earlier)];
    }
    return OkStatus();
  }

  void AnnounceWindows(WindowList windows, int64_t count) const {
    // Beyond this, most of a read's span would be fetched for nothing.
    constexpr int64_t kMaxRowsPerOffset = 16;
    for (const tf_sliding::Read& read : plan_.selection.reads) {
      const Reach reach = read.offsets.reach();
      if (read.is_mask() ||
          reach.span() > kMaxRowsPerOffset * read.offsets.size())
        continue;
      for (int64_t i = 0; i < count; ++i) {
        for (int column : read.sources)
          plan_.rows.WillRead(plan_.selection.columns[column],
                              windows[i].Rows(reach));
      }
    }
  }

  const TablePlan& plan_;
  ElementBuilder builder_;
  ThreadTeam team_;
  DiskWatch disk_;
  // Kept only for their memory.
  std::vector<int64_t> anchors_, earlier_anchors_;
  std::vector<Window> windows_;
};

}  // namespace

std::unique_ptr<ElementReader> TablePlan::MakeReader(
    Batching elements, std::shared_ptr<BufferPool> pool) const {
  return std::make_unique<TableReader>(*this, elements, std::move(pool));
}

}  // namespace tf_sliding
