#ifndef TF_SLIDING_CC_KERNELS_COMMON_CHECKPOINT_H_
#define TF_SLIDING_CC_KERNELS_COMMON_CHECKPOINT_H_

// Reading and writing an iterator's state. docs/formats.md gives the format.

#include <algorithm>
#include <functional>
#include <string>
#include <vector>

#include "cc/kernels/common/row_tensor.h"

namespace tf_sliding {

inline constexpr int64_t kNewestFormat = 3;
inline constexpr char kFormatVersionKey[] = "format_version";
inline constexpr char kArgumentsKey[] = "arguments";

inline std::string ArgumentAt(const Tensor& arguments, int64_t index) {
  if (index >= arguments.NumElements()) return "nothing more";
  return arguments.unaligned_flat<tstring>()(index);
}

// The arguments that a state belongs to, each as "name=value".
using ArgumentList = std::vector<std::string>;

inline Tensor EncodeArguments(const ArgumentList& arguments) {
  Tensor encoded(tensorflow::DT_STRING,
                 {static_cast<int64_t>(arguments.size())});
  std::copy(arguments.begin(), arguments.end(), encoded.flat<tstring>().data());
  return encoded;
}

// The usual way to say that a checkpoint has another argument.
inline std::string OtherArgument(absl::string_view saved,
                                 absl::string_view wanted) {
  return absl::StrCat("with other arguments: it has ", saved,
                      " where this dataset has ", wanted);
}

// Writes under the iterator's prefix, without which nested uses would collide.
class StateWriter {
 public:
  StateWriter(data::IteratorStateWriter* writer, const std::string& prefix)
      : writer_(writer), prefix_(prefix) {}

  // `arguments` are from `EncodeArguments`. `format` is the oldest that can
  // hold their state.
  Status WriteHeader(int64_t format, const Tensor& arguments) {
    SLIDE_TRY(WriteInt(kFormatVersionKey, format));
    return writer_->WriteTensor(prefix_, kArgumentsKey, arguments);
  }

  // Puts `scope` before each further key.
  void set_scope(std::string scope) { scope_ = std::move(scope); }

  Status WriteInt(absl::string_view key, int64_t value) {
    return writer_->WriteScalar(prefix_, absl::StrCat(scope_, key), value);
  }

  Status WriteText(absl::string_view key, absl::string_view text) {
    return writer_->WriteScalar(prefix_, absl::StrCat(scope_, key),
                                tstring(text));
  }

  // Keeps a reference, so those rows must never be written again.
  Status WriteRows(absl::string_view key, const RowTensor& rows, int64_t begin,
                   int64_t count) {
    row_bytes_written_ += rows.SavedBytes(begin, count);
    if (row_bytes_written_ > kMaxStoredBytes) {
      return FailedPrecondition(
          "Cannot save ", prefix_, ": it holds at least ", row_bytes_written_,
          " bytes of rows, and an iterator's state is limited to 2 GiB. Use "
          "smaller chunks or windows, or lower `shuffle_rows` or `open_keys`.");
    }
    Tensor view;
    SLIDE_TRY(rows.View(begin, count, &view));
    return writer_->WriteTensor(prefix_, absl::StrCat(scope_, key), view);
  }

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
                     const Explain& explain = OtherArgument) const {
    if (!Has(kFormatVersionKey)) {
      return FailedPrecondition("The checkpoint has no state for ", prefix_,
                                ". It was saved from another pipeline");
    }
    int64_t version = 0;
    SLIDE_TRY(ReadInt(kFormatVersionKey, 1, INT64_MAX, &version));
    if (version > kNewestFormat) {
      return FailedPrecondition("The checkpoint of ", prefix_,
                                " has format version ", version,
                                ", but this tf_sliding reads up to version ",
                                kNewestFormat, ". Upgrade tf_sliding");
    }
    Tensor saved;
    SLIDE_TRY(Read(kArgumentsKey, tensorflow::DT_STRING, 1, &saved));
    const int64_t count =
        std::max(saved.NumElements(), arguments.NumElements());
    for (int64_t i = 0; i < count; ++i) {
      if (ArgumentAt(saved, i) == ArgumentAt(arguments, i)) continue;
      return FailedPrecondition(
          "The checkpoint of ", prefix_, " was saved ",
          explain(ArgumentAt(saved, i), ArgumentAt(arguments, i)));
    }
    if (version == format) return OkStatus();
    return FailedPrecondition(
        "The checkpoint of ", prefix_, " has format version ", version,
        ", but its arguments are those of version ", format);
  }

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
                 int64_t* value) const {
    Tensor tensor;
    SLIDE_TRY(Read(key, tensorflow::DT_INT64, 0, &tensor));
    *value = tensor.unaligned_flat<int64_t>()(0);
    if (*value < least || *value > most) {
      return Damaged(key, "is ", *value, ", outside [", least, ", ", most, "]");
    }
    return OkStatus();
  }

  Status ReadBool(absl::string_view key, bool* value) const {
    int64_t number = 0;
    SLIDE_TRY(ReadInt(key, 0, 1, &number));
    *value = number == 1;
    return OkStatus();
  }

  Status ReadText(absl::string_view key, std::string* text) const {
    Tensor tensor;
    SLIDE_TRY(Read(key, tensorflow::DT_STRING, 0, &tensor));
    *text = tensor.unaligned_flat<tstring>()(0);
    return OkStatus();
  }

  // Reads at least one row.
  Status ReadRows(absl::string_view key, DataType dtype,
                  RowTensor* rows) const {
    Tensor tensor;
    SLIDE_TRY(Read(key, dtype, -1, &tensor));
    SLIDE_TRY(rows->SetToChunk(tensor));
    return rows->num_rows() > 0 ? OkStatus() : Damaged(key, "has no rows");
  }

  // The error for a value that no iterator can have saved.
  template <typename... Parts>
  Status Damaged(absl::string_view key, const Parts&... parts) const {
    return DataLoss("The checkpoint of ", prefix_, " is damaged: ", scope_, key,
                    " ", absl::StrCat(parts...));
  }

 private:
  // `rank` is -1 for any rank but 0.
  // Scalars are read as tensors too, so that their dtype and shape are checked
  // before their value is touched.
  Status Read(absl::string_view key, DataType dtype, int rank,
              Tensor* tensor) const {
    if (!Has(key)) return Damaged(key, "is missing");
    SLIDE_TRY(reader_->ReadTensor(prefix_, absl::StrCat(scope_, key), tensor));
    const bool rank_fits =
        rank < 0 ? tensor->dims() > 0 : tensor->dims() == rank;
    if (tensor->dtype() != dtype || !rank_fits || !tensor->IsInitialized()) {
      return Damaged(key, "is a ", DataTypeString(tensor->dtype()),
                     " tensor of shape ", tensor->shape().DebugString());
    }
    return OkStatus();
  }

  data::IteratorStateReader* reader_;
  const std::string& prefix_;
  std::string scope_;
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_COMMON_CHECKPOINT_H_
