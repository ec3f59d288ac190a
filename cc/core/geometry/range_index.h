#ifndef TF_SLIDING_CC_CORE_GEOMETRY_RANGE_INDEX_H_
#define TF_SLIDING_CC_CORE_GEOMETRY_RANGE_INDEX_H_

#include <algorithm>
#include <cstdint>
#include <vector>

namespace tf_sliding {

// Finds which of some ranges holds a number, in about constant time. The ranges
// lie end to end from 0 on, and may be empty.
class RangeIndex {
 public:
  // `ends` never decreases, and must outlive this object. There is at least
  // one, and the last is positive.
  RangeIndex(const int64_t* ends, int64_t count) : ends_(ends) {
    const int64_t last = ends[count - 1] - 1;
    while ((last >> bucket_bits_) >= count) ++bucket_bits_;
    int64_t range = 0;
    for (int64_t bucket = 0; bucket <= last >> bucket_bits_; ++bucket) {
      while (ends[range] <= bucket << bucket_bits_) ++range;
      first_ranges_.push_back(range);
    }
    first_ranges_.push_back(count - 1);
  }

  // `number` is at least 0, and below the last end.
  int64_t Find(int64_t number) const {
    const int64_t* bucket = &first_ranges_[number >> bucket_bits_];
    return std::upper_bound(ends_ + bucket[0], ends_ + bucket[1], number) -
           ends_;
  }

 private:
  const int64_t* ends_;
  int bucket_bits_ = 0;
  // For each bucket of numbers, the range that holds its first.
  std::vector<int64_t> first_ranges_;
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_CORE_GEOMETRY_RANGE_INDEX_H_
