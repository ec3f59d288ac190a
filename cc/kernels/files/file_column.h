#ifndef TF_SLIDING_CC_KERNELS_FILES_FILE_COLUMN_H_
#define TF_SLIDING_CC_KERNELS_FILES_FILE_COLUMN_H_

#include <algorithm>
#include <utility>
#include <vector>

#include "cc/core/copying/transpose.h"
#include "cc/kernels/element/converted_rows.h"
#include "cc/kernels/element/selection.h"
#include "cc/kernels/files/file_field.h"

namespace tf_sliding {

// Several fields, stacked as they are read. They are complete, have one shape
// and number of rows, and outlive this object.
class FileColumn final : public ColumnRows, public RowDecoder {
 public:
  FileColumn(const Column& column, std::vector<const FileField*> fields,
             TensorShape row_shape)
      : row_shape_(std::move(row_shape)),
        num_lanes_(fields.size()),
        value_bytes_(ValueBytes(column.dtype)),
        by_lane_(column.dtype, fields[0]->row_shape().num_elements()) {
    const FileField* guide = nullptr;
    for (size_t lane = 0; lane < fields.size(); ++lane) {
      const FileField& field = *fields[lane];
      by_lane_.AddLane(field, field.dtype(), column.promotions[lane]);
      const bool plain = field.is_plain() && field.dtype() == column.dtype;
      if (plain && guide == nullptr) guide = &field;
      if (!plain || !field.IsCutLike(*guide)) other_lanes_.push_back(lane);
    }
    if (fields.size() - other_lanes_.size() < 2) return;
    guide_ = guide;
    for (size_t lane : other_lanes_) fields[lane] = guide;
    for (size_t piece = 0; piece < guide->piece_rows().size(); ++piece) {
      for (const FileField* source : fields)
        lane_starts_.push_back(source->piece_rows()[piece].data);
    }
  }

  BlockFinder blocks() const override { return {nullptr, nullptr}; }
  const RowDecoder* decoder() const override { return this; }
  const TensorShape* CommonShape() const override { return &row_shape_; }
  Status Decode(RowRange rows, int64_t next_row,
                std::byte* out) const override {
    if (guide_ == nullptr || (rows.stride != 1 && rows.count != 1))
      return by_lane_.Decode(rows, next_row, out);
    TransposeRows({rows.first, rows.count, 1}, next_row, out);
    for (size_t lane : other_lanes_)
      SLIDE_TRY(by_lane_.DecodeLane(lane, rows, next_row, out));
    return OkStatus();
  }

 private:
  void TransposeRows(RowRange rows, int64_t next_row, std::byte* out) const {
    const int64_t row_size = guide_->row_shape().num_elements();
    const auto places = [&](const Block& block, int64_t row) {
      const int64_t piece = &block - guide_->piece_rows().data();
      return LanePlaces{&lane_starts_[piece * num_lanes_],
                        (row - block.first_row) * row_size * value_bytes_};
    };
    BlockFinder blocks = guide_->blocks();
    next_row = std::clamp<int64_t>(next_row, 0, guide_->num_rows() - 1);
    const LanePlaces next = places(*blocks.Find(next_row), next_row);
    blocks.ForEachPart(rows, [&](const Block& block, RowRange part) {
      const int64_t count = part.count * row_size;
      Transpose(places(block, part.first), next, num_lanes_, count,
                value_bytes_, out);
      out += count * num_lanes_ * value_bytes_;
    });
  }

  const TensorShape row_shape_;
  const int64_t num_lanes_;
  const int64_t value_bytes_;
  ConvertedRows by_lane_;

  // Lanes that lie in the files as they are needed, and in pieces of the same
  // rows, are transposed at once. This is one of them, or null if that is not
  // done.
  const FileField* guide_ = nullptr;
  // For each of its pieces, where each lane begins. It stands in for the
  // others, which are then written one by one.
  std::vector<const std::byte*> lane_starts_;
  std::vector<size_t> other_lanes_;
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_FILES_FILE_COLUMN_H_
