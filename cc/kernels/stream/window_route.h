#ifndef TF_SLIDING_CC_KERNELS_STREAM_WINDOW_ROUTE_H_
#define TF_SLIDING_CC_KERNELS_STREAM_WINDOW_ROUTE_H_

#include <memory>
#include <string>

#include "cc/kernels/element/element_builder.h"
#include "cc/kernels/stream/run_source.h"

namespace tf_sliding {

// How ready windows get from their runs into the element: straight, or through
// a shuffle buffer. Not thread-safe.
class WindowRoute {
 public:
  // `epochs` is needed only for a shuffle.
  static std::unique_ptr<WindowRoute> Make(const StreamPlan& plan,
                                           RunSource& runs,
                                           ElementBuilder& builder,
                                           EpochCounters* epochs);
  virtual ~WindowRoute() = default;

  virtual void Start(tensorflow::data::IteratorContext*,
                     const std::string& /*prefix*/) {}

  // Whether some windows should move on before more rows are read.
  virtual bool HasWindowsDue() const = 0;
  virtual Status MoveWindows(const Resources& resources, bool input_ended) = 0;

  // About how many rows it takes for windows to be due.
  virtual int64_t RowsWanted() const = 0;
  // Lets the runs take some rows of `chunk`, as `RunSource::Extend` does.
  virtual Status Admit(Allocator* allocator, InputChunk& chunk) = 0;

  // Makes due the windows that it holds back. Returns false if there are none.
  virtual bool Flush() { return false; }

  virtual Status Save(StateWriter&) const { return OkStatus(); }
  virtual Status Restore(const StateReader&) { return OkStatus(); }
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_STREAM_WINDOW_ROUTE_H_
