#ifndef TF_SLIDING_CC_KERNELS_UNPUBLISHED_ITERATOR_PREFIX_H_
#define TF_SLIDING_CC_KERNELS_UNPUBLISHED_ITERATOR_PREFIX_H_

#include <string_view>

#include "cc/core/orders/iterator_path.h"

namespace tf_sliding {

// Reads an iterator's prefix. TensorFlow promises neither the names in it nor
// what those iterators do, so `nox -s internals` tests both on each release.
IteratorPath ParseIteratorPrefix(std::string_view prefix);

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_UNPUBLISHED_ITERATOR_PREFIX_H_
