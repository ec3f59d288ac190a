#include "cc/kernels/patch/block_source.h"

#include <atomic>
#include <csignal>
#include <system_error>
#include <thread>
#include <utility>

#include "cc/core/orders/permutation.h"

namespace tf_sliding {
namespace {

enum Request : int { kOpen, kRead, kClose };
using Callback = void (*)(Request, int64_t line, const char* id,
                          const EpochOrder*, Visits*);

std::atomic<Callback> callback;
std::atomic<int64_t> running_calls, lines;

// Returns false if Python does not listen, or no longer does.
bool Call(Request request, int64_t line, const char* id,
          const EpochOrder* order, Visits* visits) {
  ++running_calls;
  const Callback function = callback;
  if (function) function(request, line, id, order, visits);
  --running_calls;
  return function != nullptr;
}

}  // namespace

BlockSource::BlockSource(std::string id) : id_(std::move(id)), line_(++lines) {}

// This thread may be in the middle of raising a Python exception, which a
// callback would destroy.
BlockSource::~BlockSource() {
  try {
    std::thread(Call, kClose, line_, "", nullptr, nullptr).detach();
  } catch (const std::system_error&) {
    // The blocks are then kept until the process ends.
  }
}

Status BlockSource::Open() {
  Visits answer;
  if (Call(kOpen, line_, id_.c_str(), nullptr, &answer) && !answer.error)
    return OkStatus();
  return FailedPrecondition(
      "These patches read lazy arrays of another process. Call `patches` in "
      "this one.");
}

Status BlockSource::Read(const EpochOrder& order, Visits* visits) {
  *visits = {visits->epoch, visits->position};
  if (!Call(kRead, line_, id_.c_str(), &order, visits))
    return absl::CancelledError("The process is ending.");
  if (visits->error) return absl::UnknownError(visits->error);
  if (visits->count > 0) return OkStatus();
  // Ctrl-C ended the call. No exception can leave a callback, so Python must
  // get the signal again.
  std::raise(SIGINT);
  return absl::CancelledError("Reading was interrupted, and lost a batch.");
}

// Waits for running calls, as Python kills a thread that calls it during exit.
extern "C" void TfSlidingSetBlockCallback(Callback function) {
  callback = function;
  while (!function && running_calls > 0) std::this_thread::yield();
}

// These two give Python the kernel's own draws and shuffles.
extern "C" void TfSlidingApplyOrder(const EpochOrder* order, int64_t epoch,
                                    int64_t* positions, int64_t count) {
  order->Apply(epoch, absl::MakeSpan(positions, count));
}

extern "C" void TfSlidingPermute(int64_t size, int64_t seed, int64_t salt,
                                 int64_t epoch, int64_t* positions,
                                 int64_t count) {
  Permutation(size, Scramble(seed) + salt, epoch).Apply(positions, count);
}

}  // namespace tf_sliding
