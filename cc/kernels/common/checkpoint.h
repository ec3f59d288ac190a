#ifndef TF_SLIDING_CC_KERNELS_COMMON_CHECKPOINT_H_
#define TF_SLIDING_CC_KERNELS_COMMON_CHECKPOINT_H_

// Reading and writing an iterator's state. docs/formats.md gives the format.

#include <functional>
#include <string>
#include <vector>

#include "cc/kernels/common/row_tensor.h"

namespace tf_sliding {

// The arguments that a state belongs to, each as "name=value".
using ArgumentList = std::vector<std::string>;

Tensor EncodeArguments(const ArgumentList& arguments);

// The usual way to say that a checkpoint has another argument.
std::string OtherArgument(absl::string_view saved, absl::string_view wanted);

// Writes under the iterator's prefix, without which nested uses would collide.
class StateWriter {
 public:
  StateWriter(data::IteratorStateWriter* writer, const std::string& prefix)
      : writer_(writer), prefix_(prefix) {}

  // `arguments` are from `EncodeArguments`. `format` is the oldest that can
  // hold their state.
  Status WriteHeader(int64_t format, const Tensor& arguments);

  // Puts `scope` before each further key.
  void set_scope(std::string scope) { scope_ = std::move(scope); }

  Status WriteInt(absl::string_view key, int64_t value);
  Status WriteText(absl::string_view key, absl::string_view text);
  // Keeps a reference, so those rows must never be written again.
  Status WriteRows(absl::string_view key, const RowTensor& rows, int64_t begin,
                   int64_t count);

 private:
  data::IteratorStateWriter* writer_;
  const std::string& prefix_;
  std::string scope_;
  int64_t row_bytes_written_ = 0;
};

// Trusts nothing that it reads. TensorFlow adds a sentence to its errors.
class StateReader {
 public:
  StateReader(data::IteratorStateReader* reader, const std::string& prefix)
      : reader_(reader), prefix_(prefix) {}

  // Refuses another format version, or other arguments. `explain` may say how
  // they differ, given the first that does as saved and as wanted.
  using Explain = std::function<std::string(absl::string_view saved,
                                            absl::string_view wanted)>;
  Status CheckHeader(int64_t format, const Tensor& arguments,
                     const Explain& explain = OtherArgument) const;

  // A reader that puts `scope` before each key.
  StateReader Within(std::string scope) const {
    StateReader inner = *this;
    inner.scope_ = std::move(scope);
    return inner;
  }

  bool Has(absl::string_view key) const {
    return reader_->Contains(prefix_, absl::StrCat(scope_, key));
  }

  Status ReadInt(absl::string_view key, int64_t least, int64_t most,
                 int64_t* value) const;
  Status ReadBool(absl::string_view key, bool* value) const;
  Status ReadText(absl::string_view key, std::string* text) const;
  // Reads at least one row.
  Status ReadRows(absl::string_view key, DataType dtype, RowTensor* rows) const;

  // The error for a value that no iterator can have saved.
  template <typename... Parts>
  Status Damaged(absl::string_view key, const Parts&... parts) const {
    return DataLoss("The checkpoint of ", prefix_, " is damaged: ", scope_, key,
                    " ", absl::StrCat(parts...));
  }

 private:
  // `rank` is -1 for any rank but 0.
  Status Read(absl::string_view key, DataType dtype, int rank,
              Tensor* tensor) const;

  data::IteratorStateReader* reader_;
  const std::string& prefix_;
  std::string scope_;
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_COMMON_CHECKPOINT_H_
