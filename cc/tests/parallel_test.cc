#include "cc/core/parallel.h"

#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "gtest/gtest.h"

namespace tf_sliding {
namespace {

TEST(ParallelTest, SharedWorkIsDoneOnce) {
  std::vector<std::thread> threads;
  std::vector<int> done(10000);
  ThreadTeam().ParallelFor(
      [&](auto task) { threads.emplace_back(std::move(task)); }, 3, done.size(),
      [&](int64_t i) { ++done[i]; });
  const bool complete_on_return = done == std::vector<int>(10000, 1);
  for (std::thread& thread : threads) thread.join();
  ASSERT_TRUE(complete_on_return);
}

TEST(ParallelTest, HelpersThatStartLateAreNotWaitedFor) {
  std::vector<std::function<void()>> queued;
  int calls = 0;
  ThreadTeam().ParallelFor(
      [&](auto task) { queued.push_back(std::move(task)); }, 2, 5,
      [&](int64_t) { ++calls; });
  ASSERT_EQ(calls, 5);
  ASSERT_EQ(queued.size(), 2u);
  for (const auto& task : queued) task();
  ASSERT_EQ(calls, 5);
}

TEST(ParallelTest, ARunnerThatRunsOutOfMemoryOnlyLendsFewerHelpers) {
  int calls = 0;
  ThreadTeam().ParallelFor([](auto) { throw std::bad_alloc(); }, 2, 5,
                           [&](int64_t) { ++calls; });
  EXPECT_EQ(calls, 5);
}

TEST(ParallelTest, ATeamDoesEachOfManyJobsOnce) {
  std::vector<std::thread> threads;
  std::vector<int> done(64);
  ThreadTeam team;
  bool right = true;
  for (int job = 1; job <= 300; ++job) {
    team.ParallelFor([&](auto task) { threads.emplace_back(std::move(task)); },
                     1 + job % 3, done.size(), [&](int64_t i) { ++done[i]; });
    right &= done == std::vector<int>(64, job);
  }
  // This also shows that helpers leave by themselves.
  for (std::thread& thread : threads) thread.join();
  EXPECT_TRUE(right);
}

TEST(ParallelTest, ATeamQueuesNoMoreHelpersWhileSomeAreOnTheirWay) {
  std::vector<std::function<void()>> queued;
  ThreadTeam team;
  for (int job = 0; job < 9; ++job) {
    team.ParallelFor([&](auto task) { queued.push_back(std::move(task)); }, 2,
                     5, [](int64_t) {});
  }
  EXPECT_EQ(queued.size(), 2u);
}

TEST(ParallelTest, SideWorkGoesOnUntilHelpersHaveDoneTheWork) {
  std::vector<std::thread> threads;
  std::vector<std::thread::id> workers(100);
  const SideWork endless = [] { return true; };
  ThreadTeam().ParallelFor(
      [&](auto task) { threads.emplace_back(std::move(task)); }, 2,
      workers.size(),
      [&](int64_t i) { workers[i] = std::this_thread::get_id(); }, &endless);
  for (std::thread& thread : threads) thread.join();
  for (std::thread::id worker : workers) {
    EXPECT_NE(worker, std::thread::id());
    EXPECT_NE(worker, std::this_thread::get_id());
  }
}

TEST(ParallelTest, TheCallerDoesTheWorkAfterItsSideWorkIfNoHelperComes) {
  std::string order;
  const SideWork three_steps = [&] { return (order += 'e').size() < 3; };
  ThreadTeam().ParallelFor([](auto) {}, 1, 2, [&](int64_t) { order += 'w'; },
                           &three_steps);
  EXPECT_EQ(order, "eeeww");
}

}  // namespace
}  // namespace tf_sliding
