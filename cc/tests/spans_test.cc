#include "cc/core/copying/spans.h"

#include <vector>

#include "gtest/gtest.h"

namespace tf_sliding {
namespace {

TEST(SpansTest, EveryWidthOfVectorCopiesEachSizeExactly) {
  std::vector<std::byte> in(1 << 17);
  for (size_t i = 0; i < in.size(); ++i) in[i] = std::byte(i % 251);
  std::vector<int64_t> sizes = {1023, 1024, 4096, 4099, 70000};
  for (int64_t size = 0; size < 200; ++size) sizes.push_back(size);
  const std::byte* starts[6];
  for (int i = 0; i < 6; ++i) starts[i] = &in[1 + 7 * i];

  for (VectorBytes vector :
       {VectorBytes::k16, VectorBytes::k32, VectorBytes::k64}) {
    if (vector > WidestVector()) continue;
    for (int64_t size : sizes) {
      std::vector<std::byte> expected(1);
      for (const std::byte* start : starts)
        expected.insert(expected.end(), start, start + size);
      expected.emplace_back();
      for (int form = 0; form < 4; ++form) {
        std::vector<std::byte> out(expected.size());
        CopySpans({form % 2 ? starts : nullptr, starts[0], 7, size, 6},
                  form / 2, &out[1], vector);
        ASSERT_TRUE(out == expected) << size << " bytes, form " << form;
      }
    }
  }
}

}  // namespace
}  // namespace tf_sliding
