#include "cc/kernels/stream/window_route.h"

#include <algorithm>

#include "cc/kernels/stream/shuffle_buffer.h"

namespace tf_sliding {
namespace {

class DirectRoute final : public WindowRoute {
 public:
  DirectRoute(const StreamPlan& plan, RunSource& runs, ElementBuilder& builder)
      : plan_(plan), runs_(runs), builder_(builder), output_(plan, builder) {}

  bool HasWindowsDue() const override {
    const OpenRun* run = runs_.current();
    if (run == nullptr) return false;
    const bool waits = plan_.collects_batch && !run->ended();
    return run->ready() >= (waits ? builder_.wanted() : 1);
  }
  Status MoveWindows(const Resources& resources, bool input_ended) override {
    OpenRun& run = *runs_.current();
    builder_.Expect(run.ready(), input_ended && plan_.open_keys == 1);
    return run.CopyWindows(resources, run.ready(), output_);
  }
  int64_t RowsWanted() const override {
    return runs_.RowsLacking(builder_.wanted());
  }
  Status Admit(Allocator* allocator, InputChunk& chunk) override {
    return runs_.Extend(allocator, chunk, INT64_MAX);
  }

 private:
  const StreamPlan& plan_;
  RunSource& runs_;
  ElementBuilder& builder_;
  LookbackFilter output_;
};

// A run leaves its windows to the buffer when it ends, or the buffer is full.
class ShuffledRoute final : public WindowRoute {
 public:
  ShuffledRoute(const StreamPlan& plan, RunSource& runs,
                ElementBuilder& builder, EpochCounters& epochs)
      : runs_(runs), output_(plan, builder), buffer_(plan, epochs) {}

  void Start(tensorflow::data::IteratorContext* ctx,
             const std::string& prefix) override {
    buffer_.epoch().Start(ctx, prefix);
  }
  bool HasWindowsDue() const override {
    const OpenRun* run = runs_.current();
    return buffer_.sealed() || (run && run->ended() && run->ready() > 0);
  }
  Status MoveWindows(const Resources& resources, bool input_ended) override {
    if (buffer_.sealed())
      return buffer_.CopyWindows(resources, input_ended, output_);
    runs_.current()->MoveWindows(buffer_);
    return OkStatus();
  }
  int64_t RowsWanted() const override { return buffer_.room(); }
  Status Admit(Allocator* allocator, InputChunk& chunk) override {
    const int64_t room = buffer_.room(), before = chunk.remaining();
    // A full buffer has waited for this row. Had the input ended instead, its
    // padded last windows would belong among the others.
    if (room == 0) {
      runs_.MoveWindows(buffer_);
      buffer_.Seal();
      return OkStatus();
    }
    const Status fault = runs_.Extend(allocator, chunk, room);
    buffer_.CountArrivals(std::min(before - chunk.remaining(), room));
    return fault;
  }
  bool Flush() override {
    if (buffer_.empty()) return false;
    buffer_.Seal();
    return true;
  }
  Status Save(StateWriter& writer) const override {
    return buffer_.Save(writer);
  }
  Status Restore(const StateReader& reader) override {
    return buffer_.Restore(reader);
  }

 private:
  RunSource& runs_;
  LookbackFilter output_;
  ShuffleBuffer buffer_;
};

}  // namespace

std::unique_ptr<WindowRoute> WindowRoute::Make(const StreamPlan& plan,
                                               RunSource& runs,
                                               ElementBuilder& builder,
                                               EpochCounters* epochs) {
  if (plan.shuffle_rows == 0)
    return std::make_unique<DirectRoute>(plan, runs, builder);
  return std::make_unique<ShuffledRoute>(plan, runs, builder, *epochs);
}

}  // namespace tf_sliding
