// Python calls this through ctypes. An op would copy its arrays into tensors.

#include "cc/core/copying/stitch.h"

extern "C" void TfSlidingStitch(const tf_sliding::StitchJob* job) {
  tf_sliding::Stitch(*job);
}
