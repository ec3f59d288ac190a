#ifndef TF_SLIDING_CC_CORE_CRC32_H_
#define TF_SLIDING_CC_CORE_CRC32_H_

#include <array>
#include <cstdint>
#include <string_view>

namespace tf_sliding {

// Continues `crc` over `bytes`, as Python's `zlib.crc32` does. TensorFlow has
// only CRC-32C, which Python lacks.
inline uint32_t Crc32(std::string_view bytes, uint32_t crc = 0) {
  static constexpr auto kRemainders = [] {
    std::array<uint32_t, 256> table{};
    for (uint32_t byte = 0; byte < table.size(); ++byte) {
      uint32_t rest = byte;
      for (int bit = 0; bit < 8; ++bit) rest = rest / 2 ^ rest % 2 * 0xedb88320;
      table[byte] = rest;
    }
    return table;
  }();
  crc = ~crc;
  for (char byte : bytes) crc = kRemainders[(crc ^ byte) % 256] ^ crc / 256;
  return ~crc;
}

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_CORE_CRC32_H_
