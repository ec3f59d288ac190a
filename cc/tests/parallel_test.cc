#include "cc/core/parallel.h"

#include <thread>
#include <utility>
#include <vector>

#include "cc/tests/testing.h"

namespace tf_sliding {
namespace {

TEST(SharedWorkIsDoneOnce) {
  std::vector<std::thread> threads;
  std::vector<int> done(10000);
  ShareWork([&](auto task) { threads.emplace_back(std::move(task)); }, 3,
            done.size(), [&](int64_t i) { ++done[i]; });
  const bool complete_on_return = done == std::vector<int>(10000, 1);
  for (std::thread& thread : threads) thread.join();
  REQUIRE(complete_on_return);
}

TEST(HelpersThatStartLateAreNotWaitedFor) {
  std::vector<std::function<void()>> queued;
  int calls = 0;
  ShareWork([&](auto task) { queued.push_back(std::move(task)); }, 2, 5,
            [&](int64_t) { ++calls; });
  REQUIRE(calls == 5 && queued.size() == 2);
  for (const auto& task : queued) task();
  REQUIRE(calls == 5);
}

}  // namespace
}  // namespace tf_sliding
