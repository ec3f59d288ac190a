#ifndef TF_SLIDING_CC_KERNELS_COMMON_OP_CALL_H_
#define TF_SLIDING_CC_KERNELS_COMMON_OP_CALL_H_

#include <string>
#include <utility>
#include <vector>

#include "cc/kernels/common/common.h"
#include "tensorflow/core/framework/node_def_util.h"

namespace tf_sliding {

// Attributes that have a meaning only in this process.
inline constexpr char kFileSetId[] = "file_set_id";
inline constexpr char kTableId[] = "table_id";

template <typename T>
Status GetAttr(OpKernelContext* ctx, absl::string_view name, T* value) {
  return tensorflow::GetNodeAttr(ctx->op_kernel().def(), name, value);
}

// Older ops lack some attributes.
template <typename T>
T AttrOrZero(OpKernelContext* ctx, absl::string_view name) {
  T value{};
  tensorflow::TryGetNodeAttr(ctx->op_kernel().def(), name, &value);
  return value;
}

// Checks that the argument `name` holds the index of a component.
Status CheckComponent(absl::string_view name, int64_t component,
                      const DataTypeVector& row_dtypes);

// The arguments that a dataset op was called with. A dataset is serialised by
// repeating the call, so no argument can be forgotten.
class OpCall {
 public:
  // Records all inputs but the datasets.
  static Status Record(OpKernelContext* ctx, OpCall* call);

  const DataTypeVector& output_dtypes() const { return output_dtypes_; }
  const std::vector<PartialTensorShape>& output_shapes() const {
    return output_shapes_;
  }

  // The bytes of the recorded inputs.
  int64_t TotalBytes() const;

  // Adds the call to a graph, with one entry of `datasets` for each input that
  // was left out.
  Status AddToGraph(const data::DatasetBase* dataset,
                    const std::vector<std::vector<tensorflow::Node*>>& datasets,
                    data::SerializationContext* ctx,
                    data::GraphDefBuilderWrapper* builder,
                    tensorflow::Node** output) const;

 private:
  struct Input {
    bool is_list;
    bool left_out;
    std::vector<Tensor> tensors;
  };

  std::vector<Input> inputs_;
  std::vector<std::pair<std::string, tensorflow::AttrValue>> attrs_;
  DataTypeVector output_dtypes_;
  std::vector<PartialTensorShape> output_shapes_;
};

// Adds a placeholder that a graph rewrite feeds with `value`, by reference.
Status AddFedInput(const Tensor& value, data::SerializationContext* ctx,
                   data::GraphDefBuilderWrapper* builder,
                   tensorflow::Node** node);

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_COMMON_OP_CALL_H_
