#include "cc/kernels/table/whole_order.h"

#include "cc/core/permutation.h"
#include "cc/kernels/shared/op_call.h"

namespace tf_sliding {
namespace {

constexpr char kSeed[] = "seed";
constexpr char kShuffle[] = "shuffle";

class WholeOrder final : public EpochOrder {
 public:
  WholeOrder(int64_t size, bool shuffle, int64_t seed)
      : size_(size), shuffle_(shuffle), seed_(shuffle ? seed : 0) {}

  int64_t size() const override { return size_; }
  bool is_random() const override { return shuffle_; }
  void Apply(int64_t epoch, absl::Span<int64_t> positions) const override {
    if (!shuffle_) return;
    Permutation(size_, seed_, epoch).Apply(positions.data(), positions.size());
  }
  void Describe(ArgumentList* arguments) const override {
    arguments->push_back(absl::StrCat(kShuffle, "=", int{shuffle_}));
    arguments->push_back(absl::StrCat(kSeed, "=", seed_));
  }

 private:
  const int64_t size_;
  const bool shuffle_;
  const int64_t seed_;
};

}  // namespace

Status ParseWholeOrder(tensorflow::OpKernelContext* ctx, int64_t num_windows,
                       int64_t seed, std::unique_ptr<const EpochOrder>* order) {
  bool shuffle;
  TF_RETURN_IF_ERROR(GetAttr(ctx, kShuffle, &shuffle));
  *order = std::make_unique<WholeOrder>(num_windows, shuffle, seed);
  return OkStatus();
}

}  // namespace tf_sliding
