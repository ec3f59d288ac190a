#include <iostream>
#include <utility>
#include <vector>

#include "cc/tests/testing.h"

namespace tf_sliding::testing {
namespace {

int failures = 0;

std::vector<std::pair<const char*, void (*)()>>& Tests() {
  static std::vector<std::pair<const char*, void (*)()>> tests;
  return tests;
}

}  // namespace

bool Register(const char* name, void (*test)()) {
  Tests().emplace_back(name, test);
  return true;
}

void Fail(const char* file, int line, const char* expression) {
  std::cout << file << ":" << line << ": failed: " << expression << "\n";
  ++failures;
}

int RunAll() {
  for (const auto& [name, test] : Tests()) {
    std::cout << name << std::endl;
    test();
  }
  std::cout << Tests().size() - failures << " passed, " << failures
            << " failed\n";
  return failures > 0 || Tests().empty();
}

}  // namespace tf_sliding::testing

int main() { return tf_sliding::testing::RunAll(); }
