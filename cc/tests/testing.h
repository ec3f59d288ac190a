#ifndef TF_SLIDING_CC_TESTS_TESTING_H_
#define TF_SLIDING_CC_TESTS_TESTING_H_

// The little that the tests of cc/core need, so that they build anywhere.

namespace tf_sliding::testing {

bool Register(const char* name, void (*test)());
void Fail(const char* file, int line, const char* expression);

}  // namespace tf_sliding::testing

#define TEST(name)                                               \
  void name();                                                   \
  const bool name##_registered = testing::Register(#name, name); \
  void name()

// Ends the test at its first failure, which in a loop is the telling one.
#define REQUIRE(...)                                   \
  do {                                                 \
    if (!(__VA_ARGS__)) {                              \
      testing::Fail(__FILE__, __LINE__, #__VA_ARGS__); \
      return;                                          \
    }                                                  \
  } while (false)

#endif  // TF_SLIDING_CC_TESTS_TESTING_H_
