#include "cc/kernels/files/file_column.h"

#include <algorithm>
#include <utility>

#include "cc/kernels/common/values.h"

namespace tf_sliding {

FileColumn::FileColumn(Column column, std::vector<const FileField*> fields,
                       TensorShape row_shape)
    : column_(std::move(column)),
      fields_(std::move(fields)),
      row_shape_(std::move(row_shape)),
      value_bytes_(ValueBytes(column_.dtype)) {
  FindPlainLanes();
}

void FileColumn::FindPlainLanes() {
  const FileField* guide = nullptr;
  std::vector<const FileField*> sources = fields_;
  for (size_t lane = 0; lane < fields_.size(); ++lane) {
    const FileField& field = *fields_[lane];
    const bool plain = field.is_plain() && field.dtype() == column_.dtype;
    if (plain && guide == nullptr) guide = &field;
    if (!plain || !field.IsCutLike(*guide)) other_lanes_.push_back(lane);
  }
  if (fields_.size() - other_lanes_.size() < 2) return;
  guide_ = guide;
  for (size_t lane : other_lanes_) sources[lane] = guide;
  for (size_t piece = 0; piece < guide->piece_rows().size(); ++piece) {
    for (const FileField* source : sources)
      lane_starts_.push_back(source->piece_rows()[piece].data);
  }
}

Status FileColumn::Decode(RowRange rows, int64_t next_row,
                          std::byte* out) const {
  if (!column_.stacked()) return fields_[0]->Decode(rows, next_row, out);
  if (guide_ != nullptr && (rows.stride == 1 || rows.count == 1)) {
    TransposeRows({rows.first, rows.count, 1}, next_row, out);
    for (size_t lane : other_lanes_) SLIDE_TRY(DecodeLane(lane, rows, out));
    return OkStatus();
  }
  for (size_t lane = 0; lane < fields_.size(); ++lane)
    SLIDE_TRY(DecodeLane(lane, rows, out));
  return OkStatus();
}

void FileColumn::TransposeRows(RowRange rows, int64_t next_row,
                               std::byte* out) const {
  const int64_t lanes = fields_.size();
  const int64_t row_size = guide_->row_shape().num_elements();
  const auto places = [&](const Block& block, int64_t row) {
    const int64_t piece = &block - guide_->piece_rows().data();
    return LanePlaces{&lane_starts_[piece * lanes],
                      (row - block.first_row) * row_size * value_bytes_};
  };
  BlockFinder blocks = guide_->blocks();
  next_row = std::clamp<int64_t>(next_row, 0, guide_->num_rows() - 1);
  const LanePlaces next = places(*blocks.Find(next_row), next_row);
  blocks.ForEachPart(rows, [&](const Block& block, RowRange part) {
    const int64_t count = part.count * row_size;
    Transpose(places(block, part.first), next, lanes, count, value_bytes_, out);
    out += count * lanes * value_bytes_;
  });
}

Status FileColumn::DecodeLane(size_t lane, RowRange rows,
                              std::byte* out) const {
  return fields_[lane]->DecodeLane(rows, column_, lane, value_bytes_, out);
}

}  // namespace tf_sliding
