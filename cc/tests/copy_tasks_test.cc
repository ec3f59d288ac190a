#include "cc/core/copying/copy_tasks.h"

#include <algorithm>
#include <atomic>
#include <numeric>
#include <thread>
#include <utility>
#include <vector>

#include "cc/core/copying/copy.h"
#include "cc/core/copying/gather.h"
#include "cc/core/parallel.h"
#include "gtest/gtest.h"

namespace tf_sliding {
namespace {

using Values = std::vector<int32_t>;
constexpr int32_t kRows = 1000;
constexpr int32_t kUnwritten = -1;

// Windows over rows that each hold their own number, padded with the edges.
struct Job {
  Job(int64_t size, int64_t count)
      : offsets(*Offsets::Make({{-2, size, 1}, {9, 2, -3}})) {
    std::iota(rows.begin(), rows.end(), 0);
    for (int64_t i = 0; i < count; ++i) {
      const int64_t anchor = i * 37 % kRows;
      windows.push_back({anchor, 0, kRows});
      for (int64_t j = 0; j < size; ++j) Expect(anchor - 2 + j);
      Expect(anchor + 9);
      Expect(anchor + 6);
    }
    out.assign(expected.size(), kUnwritten);
  }

  void Expect(int64_t row) {
    expected.push_back(std::clamp<int64_t>(row, 0, kRows - 1));
  }

  CopyTasks Tasks(int64_t bytes_per_task) {
    return CopyTasks(
        {offsets, windows.data(), static_cast<int64_t>(windows.size()),
         reinterpret_cast<std::byte*>(out.data())},
        source.row_bytes, bytes_per_task);
  }

  bool Run(const CopyTask& task) const {
    return Gather(task.offsets, task.windows, task.count, source, CopyBytes(),
                  task.out);
  }

  Offsets offsets;
  Values rows = Values(kRows);
  Block block{0, kRows, reinterpret_cast<const std::byte*>(rows.data())};
  GatherSource source{{&block, &block + 1}, sizeof(int32_t), Pad::kEdge};
  std::vector<Window> windows;
  Values expected, out;
};

bool RunOnFourThreads(Job& job) {
  const CopyTasks tasks = job.Tasks(512);
  std::vector<std::thread> threads;
  std::atomic<bool> complete = true;
  ThreadTeam().ParallelFor(
      [&](auto work) { threads.emplace_back(std::move(work)); }, 3,
      tasks.size(),
      [&](int64_t i) {
        if (!job.Run(tasks[i])) complete = false;
      });
  EXPECT_EQ(threads.size(), 3u);
  for (std::thread& thread : threads) thread.join();
  return complete;
}

TEST(CopyTasksTest, EachValueIsWrittenByOneTask) {
  for (const int64_t size : {1, 5, 31, 300}) {
    for (const int64_t count : {1, 2, 7}) {
      for (const int64_t bytes : {1, 12, 50, 128, 1000, 1 << 20}) {
        SCOPED_TRACE(testing::Message()
                     << size << " " << count << " " << bytes);
        Job job(size, count);
        const CopyTasks tasks = job.Tasks(bytes);
        Values written;
        for (int64_t task = 0; task < tasks.size(); ++task) {
          ASSERT_TRUE(job.Run(tasks[task]));
          for (int32_t& value : job.out) {
            if (value != kUnwritten)
              written.push_back(std::exchange(value, kUnwritten));
          }
        }
        ASSERT_EQ(written, job.expected);
      }
    }
  }
}

TEST(CopyTasksTest, SmallWindowsAreGroupedAndLargeOnesCut) {
  EXPECT_EQ(Job(8, 100).Tasks(400).size(), 10);
  EXPECT_EQ(Job(398, 3).Tasks(400).size(), 12);
}

TEST(CopyTasksTest, ThreadsTogetherCopyEveryWindow) {
  for (const int64_t size : {3, 900}) {
    Job job(size, 2000);
    EXPECT_TRUE(RunOnFourThreads(job));
    EXPECT_EQ(job.out, job.expected);
  }
}

TEST(CopyTasksTest, OneMissingRowFailsTheWholeCopy) {
  Job job(3, 2000);
  --job.block.end_row;
  EXPECT_FALSE(RunOnFourThreads(job));
}

}  // namespace
}  // namespace tf_sliding
