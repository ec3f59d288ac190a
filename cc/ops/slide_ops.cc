// The op definitions. Stored graphs depend on them: add only attributes that
// have defaults, and change nothing that is here.

#include <initializer_list>
#include <vector>

#include "cc/kernels/common/common.h"
#include "tensorflow/core/framework/full_type_util.h"
#include "tensorflow/core/framework/op.h"
#include "tensorflow/core/framework/shape_inference.h"

namespace tf_sliding {
namespace {

using ::tensorflow::shape_inference::InferenceContext;
using ::tensorflow::shape_inference::ShapeHandle;

struct InputRanks {
  const char* name;
  int least;
  int most;
};

Status CheckRanks(InferenceContext* c,
                  std::initializer_list<InputRanks> inputs) {
  for (const InputRanks& input : inputs) {
    std::vector<ShapeHandle> shapes;
    SLIDE_TRY(c->input(input.name, &shapes));
    for (ShapeHandle shape : shapes) {
      Status status = c->WithRankAtLeast(shape, input.least, &shape);
      if (status.ok()) status = c->WithRankAtMost(shape, input.most, &shape);
      if (!status.ok())
        return InvalidArgument(status.message(), " for the input ", input.name);
    }
  }
  return OkStatus();
}

// Checks the inputs that all ops have, and sets the output.
Status DatasetShape(InferenceContext* c) {
  c->set_output(0, c->Scalar());
  return CheckRanks(c, {{"batch_size", 0, 0}, {"drop_short_batch", 0, 0}});
}

Status WindowDatasetShape(InferenceContext* c) {
  SLIDE_TRY(CheckRanks(c, {{"read_components", 0, 1}, {"read_offsets", 0, 2}}));
  return DatasetShape(c);
}

Status StreamShape(InferenceContext* c) {
  SLIDE_TRY(CheckRanks(c, {{"input_dataset", 0, 0},
                           {"window_size", 0, 0},
                           {"window_shift", 0, 0},
                           {"window_stride", 0, 0},
                           {"max_gap", 0, 0}}));
  return WindowDatasetShape(c);
}

// The last inputs that all ops share, and their output.
#define BATCHED_DATASET()                                                 \
  Input("batch_size: int64")                                              \
      .Input("drop_short_batch: bool")                                    \
      .Output("handle: variant")                                          \
      .Attr("batched: bool = false")                                      \
      .Attr("as_stock_batch: bool = false")                               \
      .Attr("output_types: list(type) >= 1")                              \
      .Attr("output_shapes: list(shape) >= 1")                            \
      .Attr("metadata: string = ''")                                      \
      .SetTypeConstructor(tensorflow::full_type::VariadicTensorContainer( \
          tensorflow::TFT_DATASET, "output_types"))

// What the two ops over streams share.
#define REGISTER_STREAM_OP(name)                                   \
  REGISTER_OP(name)                                                \
      .Input("input_dataset: variant")                             \
      .Input("window_size: int64")                                 \
      .Input("window_shift: int64")                                \
      .Input("window_stride: int64")                               \
      .Input("read_components: num_reads * int64")                 \
      .Input("read_offsets: num_reads * int64")                    \
      .Input("pad_values: Tpad_values")                            \
      .Input("max_gap: Tmax_gap")                                  \
      .BATCHED_DATASET()                                           \
      .Attr("num_reads: int >= 0")                                 \
      .Attr("Tpad_values: list(type) >= 0")                        \
      .Attr("Tmax_gap: {int64, double}")                           \
      .Attr("pad_modes: list({'none', 'edge', 'value'}) = []")     \
      .Attr("key_components: list(int) = []")                      \
      .Attr("time_component: int = -1")                            \
      .Attr("start_component: int = -1")                           \
      .Attr("allow_ties: bool = false")                            \
      .Attr("input_elements: {'rows', 'chunks', 'runs'} = 'rows'") \
      .Attr("chunk_rows: int = -1")                                \
      .Attr("drop_remainder: bool = true")                         \
      .Attr("workers_differ: bool = false")                        \
      .Attr("open_keys: int = 1")                                  \
      .Attr("static_components: list(int) = []")                   \
      .Attr("pad_sides: list({'both', 'before', 'after'}) = []")   \
      .Attr("converts: list(bool) = []")                           \
      .Attr("check_steps: bool = false")                           \
      .Attr("check_keys: bool = false")                            \
      .Attr("check_lists: bool = false")                           \
      .Attr("check_batch: bool = false")                           \
      .Attr("lookback: string = ''")

REGISTER_STREAM_OP("SlideDataset").SetShapeFn(StreamShape).Doc(R"doc(
Creates a dataset of sliding windows over a stream of rows.

Each component of the output is one read: some components of the rows, at some
offsets from an anchor row, inside one run. With no reads given, every component
is read at the offsets `j * window_stride` for `j < window_size`.

window_size: The number of rows in a window. 1 if reads are given.
window_shift: The number of rows from one anchor to the next.
window_stride: The number of rows from one offset to the next. 1 if reads are
  given.
read_components: For each read, the index of a component; or a vector of them,
  which are converted to the output's type and stacked on a new last axis; or an
  empty vector, for a mask that is true where an offset is inside the run.
read_offsets: For each read, a matrix whose lines (first, count, stride) are
  ranges of offsets; or one offset, which adds no axis to the output.
pad_values: One for each read of mode 'value', in order: a scalar, or the
  encoding of a sparse or ragged row. It is repeated to fill a row.
max_gap: A longer step of time starts a run. Infinity if none does.
batch_size: The number of windows in an element. 1 unless `batched`.
drop_short_batch: Whether to drop a last batch of fewer windows.
pad_modes: For each read, what stands for an offset outside the run. With
  'none', such a window does not exist. A mask has 'none', and is exempt.
key_components: A change in one of these components starts a run.
time_component: A component that increases within a run, or -1.
allow_ties: Whether a row may have the time of the row before it.
start_component: A boolean component that starts a run where true, or -1.
input_elements: Whether an input element is a row, a chunk of rows along axis 0,
  or a chunk that is a run of its own.
chunk_rows: The number of rows in every chunk, or -1 if that is not known.
drop_remainder: Whether to drop the short windows at the end of a run. Only a
  dataset with no reads and no batches can keep them.
workers_differ: Whether each of several workers has the input in an order of its
  own. They may then not share out the batches of what each takes for one stream.
open_keys: The number of keys whose runs may be open at once. One key too many
  ends the run of the key that was seen least recently.
static_components: Components that have one value for a whole chunk, if chunks
  are runs. They are read at the single offset 0.
pad_sides: For each read, the ends of the run at which it pads. If it is empty,
  all pad at both.
converts: For each read, whether its values are converted to the output's type.
  If it is empty, none is.
check_steps: Whether a step of time that differs from the first of its run is an
  error. Ties are passed over, and floats may differ by rounding.
check_keys: With one open key, whether it is an error if a closed key returns in
  a row whose start is not set.
check_lists: Whether it is an error if stacking would round an integer.
check_batch: Whether it is an error to rebatch windows that are not `batched`.
lookback: If not empty, a number in decimal, which a float attribute would
  round. Rows whose time is more than this before the anchor's count as lying
  before the run.
batched: Whether elements are batches of windows, on a new first axis.
as_stock_batch: Whether batches have the checkpoints and the epochs that
  `BatchDatasetV2` of single windows has.
)doc");

REGISTER_STREAM_OP("SlideShuffleDataset")
    .Input("shuffle_rows: int64")
    .Input("seed: int64")
    .Input("epoch_source: num_epoch_sources * variant")
    .Attr("num_epoch_sources: int >= 0")
    .Attr("first_epoch: int = 0")
    .Attr("global_seed: string = ''")
    .Attr("check_epochs: bool = false")
    .Attr("check_process: bool = false")
    // Each counts its own epochs, so twins must not be merged.
    .SetDoNotOptimize()
    .SetShapeFn([](InferenceContext* c) {
      SLIDE_TRY(CheckRanks(
          c, {{"shuffle_rows", 0, 0}, {"seed", 0, 0}, {"epoch_source", 0, 0}}));
      return StreamShape(c);
    })
    .Doc(R"doc(
Creates a dataset of the windows of `SlideDataset`, in a random order.

shuffle_rows: Each time that this many rows have arrived, the windows that they
  complete are shuffled, and come before any later one.
seed: With the epoch, decides the order.
epoch_source: At most one other `SlideShuffleDataset`, whose count of epochs this
  one shares. With none, it counts from `first_epoch`.
global_seed: If not empty, the global seed that `seed` came from. It is then an
  error to shard the windows.
check_epochs: Whether it is an error to rely on two iterators having one order.
  See cc/core/orders/epoch_checks.h.
check_process: Whether it is an error to read the dataset after a fork.
)doc");

Status TableShape(InferenceContext* c, const char* components) {
  SLIDE_TRY(
      CheckRanks(c, {{components, 1, tensorflow::TensorShape::MaxDimensions()},
                     {"anchors", 1, 1},
                     {"run_ends", 1, 1},
                     {"seed", 0, 0},
                     {"epoch_source", 0, 0}}));
  return WindowDatasetShape(c);
}

Status CheckFilesAndOrder(InferenceContext* c) {
  return CheckRanks(c, {{"file_paths", 1, 1},
                        {"file_sizes", 1, 1},
                        {"file_checksums", 1, 1},
                        {"group_ends", 1, 1},
                        {"group_weights", 1, 1},
                        {"endless_start", 0, 0},
                        {"cumulative_weights", 1, 1}});
}

// What tables and patches share.
#define FILE_ARGUMENTS()              \
  Input("file_paths: string")         \
      .Input("file_sizes: int64")     \
      .Input("file_checksums: int64") \
      .Attr("file_set_id: string = ''")

#define ORDER_ARGUMENTS()                                 \
  Input("seed: int64")                                    \
      .Input("group_ends: int64")                         \
      .Input("group_weights: int64")                      \
      .Input("cumulative_weights: int64")                 \
      .Input("endless_start: int64")                      \
      .Input("epoch_source: num_epoch_sources * variant") \
      .Attr("num_epoch_sources: int >= 0")                \
      .Attr("part: string = ''")                          \
      .Attr("every: int = 1")                             \
      .Attr("endless_step: int = 0")                      \
      .Attr("shuffle: bool = false")                      \
      .Attr("draws: int = 0")                             \
      .Attr("earlier_orders: int = 0")                    \
      .Attr("table_id: string = ''")                      \
      .Attr("first_epoch: int = 0")                       \
      .Attr("global_seed: string = ''")                   \
      .Attr("check_epochs: bool = false")                 \
      .Attr("check_process: bool = false")                \
      .Attr("check_batch: bool = false")

REGISTER_OP("SlideTableDatasetV2")
    .Input("components: Tcomponents")
    .Input("run_ends: int64")
    .Input("history: Thistory")
    .FILE_ARGUMENTS()
    .Input("pieces: int64")
    .Input("row_strides: int64")
    .Input("table_ends: int64")
    .Input("anchors: int64")
    .Input("read_components: num_reads * int64")
    .Input("read_offsets: num_reads * int64")
    .Input("pad_values: Tpad_values")
    .ORDER_ARGUMENTS()
    .BATCHED_DATASET()
    .Attr("Tcomponents: list(type) >= 0")
    .Attr("num_reads: int >= 1")
    .Attr("Tpad_values: list(type) >= 0")
    .Attr("pad_modes: list({'none', 'edge', 'value'})")
    .Attr("pad_sides: list({'both', 'before', 'after'}) = []")
    .Attr("converts: list(bool) = []")
    .Attr("check_lists: bool = false")
    .Attr("Thistory: {uint8, uint16, uint32} = DT_UINT8")
    .Attr("in_files: bool = false")
    .Attr("static_components: list(int) = []")
    .Attr("anchor_step: int = 0")
    .Attr("anchor_overshoot: int = 0")
    .Attr("lanes: int = 0")
    .Attr("lane_shift: int = 1")
    // A source must be neither folded into a constant nor merged with a twin.
    .SetDoNotOptimize()
    .SetShapeFn([](InferenceContext* c) {
      SLIDE_TRY(CheckRanks(c, {{"history", 1, 1},
                               {"pieces", 1, 1},
                               {"row_strides", 1, 1},
                               {"table_ends", 1, 1}}));
      SLIDE_TRY(CheckFilesAndOrder(c));
      return TableShape(c, "components");
    })
    .Doc(R"doc(
Creates a dataset of windows over rows in memory or in files, one for each
anchor.

Reads, padding and batches are those of `SlideDataset`, except that components
in memory are stacked beforehand, unless they differ in type and are converted.
The checks of orders are those of `SlideShuffleDataset`.
A vector that does not apply is empty.

components: Each has one entry on axis 0 for each row. If the rows are
  `in_files`, they give only the type and the shape of a row.
run_ends: For each run, the row after its last, in increasing order. The last is
  the number of rows.
history: For each row, how many rows before it a window anchored there may
  read. Earlier ones count as lying before the run.
file_paths: The absolute path of each file.
file_sizes: The size that each file must have.
file_checksums: Four numbers for each header that a file must have: the file,
  the header's first byte, the byte after its last, and its CRC-32.
file_set_id: If not empty, the datasets of one process that have this id share
  their open files, and refuse a file that is written to or replaced later.
pieces: Nine numbers for each piece of a component, in order of rows: the
  component, the file, the number of rows, the position of the first, the step
  from one to the next, the encoding with its tick and its origin, and where its
  `row_strides` begin, or -1. See cc/core/copying/piece.h.
row_strides: For pieces whose rows are not contiguous, the bytes between
  neighbours on each axis of a row.
table_ends: For each table of the files, the row after its last.
static_components: Components that hold a value for each of those tables.
anchors: The anchor rows, in increasing order. With an `anchor_step`, the first
  of each run.
seed: With the epoch, decides the order under `shuffle` or `draws`.
group_ends: For each group of windows, the total weight up to its end.
group_weights: For each group, the total up to it of the weights by which groups
  are drawn. If it is empty, all groups are equally likely.
cumulative_weights: For each window, the total weight up to its end. If it is
  empty, each window weighs 1.
epoch_source: At most one other dataset of this op, whose count of epochs this
  one shares. With none, it counts from `first_epoch`.
earlier_orders: The number of orders with no seed that were made of this table
  before. Each has epochs of its own, unless it is sharded.
table_id: If not empty, the datasets of one process that have this id and the
  same anchors count as one for `check_epochs`.
anchor_step: If not 0, a run's anchors lie this far apart, for as long as their
  windows fit.
anchor_overshoot: A run's last anchor may lie up to this many rows after the
  last that fits, and is then moved back to that one. If it is negative, a
  run's anchors end that many rows early, but it keeps the first that fits.
part: The calls of `part` that chose the anchors. It serves only to explain a
  checkpoint that does not fit.
shuffle: Whether each epoch visits the anchors in a pseudo-random order.
every: Under `shuffle`, an epoch visits only windows that lie this far apart,
  from a first one that it draws.
endless_step: If not 0, all epochs from `first_epoch` on are joined, and the
  dataset is the windows that lie this far apart among them, from
  `endless_start` on.
lanes: If not 0, table order is cut into this many equal parts, and a batch has
  one window of each. One more output, the last, says which of them start anew.
lane_shift: A lane goes on if its anchor moves by this many rows within a run.
draws: If not 0, an epoch is this many independent draws instead. Each picks a
  group, and then one of its windows by weight.
)doc");

REGISTER_OP("SlidePatchDataset")
    .Input("values: Tvalues")
    .FILE_ARGUMENTS()
    .Input("extents: int64")
    .Input("layouts: int64")
    .Input("pad_values: Tpad_values")
    .Input("listed: int64")
    .ORDER_ARGUMENTS()
    .BATCHED_DATASET()
    .Attr("Tvalues: list(type) >= 1")
    .Attr("Tpad_values: list(type) >= 0")
    .Attr("sized_axes: list(int) >= 1")
    .Attr("shifts: list(int) >= 1")
    .Attr("cover: bool = false")
    .Attr("first: int = 0")
    .Attr("step: int = 1")
    .Attr("margins: list(int) = []")
    .Attr("cover_pads: bool = false")
    .Attr("pad_modes: list({'value', 'edge', 'reflect'}) = []")
    .Attr("end: int = -1")
    .Attr("blocks_id: string = ''")
    .SetDoNotOptimize()
    .SetShapeFn([](InferenceContext* c) {
      SLIDE_TRY(CheckRanks(c, {{"values", 1, 1},
                               {"extents", 1, 1},
                               {"layouts", 1, 1},
                               {"pad_values", 0, 0},
                               {"listed", 1, 1},
                               {"seed", 0, 0},
                               {"epoch_source", 0, 0}}));
      SLIDE_TRY(CheckFilesAndOrder(c));
      return DatasetShape(c);
    })
    .Doc(R"doc(
Creates a dataset of patches: windows over several axes of some items.

An output is one field, and its shape gives the size of a patch. If its type is
not that of its `values`, it is converted. Patches are numbered item by item, in
row-major order of their corners. Files, orders and batches are those of
`SlideTableDatasetV2`. A field is constant along a sized axis where it has length
1 beside longer fields, and along all if it has no axes.

values: For each field, the memory of the items that are in no file. It also
  gives the type of those that are.
extents: For each item, its extent on each of the `sized_axes`. On the others,
  it has that of a patch.
layouts: For each item and field: its file or -1, the position of its first
  value, and its stride on each axis. Both count bytes.
pad_values: None, or one for each field. They fill what lies outside an
  item. Without them, an item that is smaller than a patch has none.
listed: If `step` is 0, the numbers of the patches to give, in increasing order.
sized_axes: The axes along which a patch slides, in increasing order.
shifts: For each of those, the distance between neighbouring corners.
cover: Whether each of those also has the last corner that fits.
step: If not 0, it gives the patches whose numbers lie this far apart, from
  `first` on.
margins: None, or for each sized axis how much of a patch lies before its corner,
  and how much after its inner part.
cover_pads: Whether the corners go on, in place of `cover`, until a patch's inner
  part reaches the end.
pad_modes: None, or for each field whether to pad as `np.pad` does instead.
end: If not negative, the number of the patch before which `step` stops.
blocks_id: If not empty, it names lazy arrays of this process. Python then reads
  them in blocks, and puts the patches in an order that follows those.
)doc");

// Only stored graphs still call this version.
REGISTER_OP("SlideTableDataset")
    .Input("table: Ttable")
    .Input("anchors: int64")
    .Input("run_ends: int64")
    .Input("read_components: num_reads * int64")
    .Input("read_offsets: num_reads * int64")
    .Input("pad_values: Tpad_values")
    .Input("seed: int64")
    .Input("epoch_source: num_epoch_sources * variant")
    .BATCHED_DATASET()
    .Attr("Ttable: list(type) >= 0")
    .Attr("num_reads: int >= 1")
    .Attr("Tpad_values: list(type) >= 0")
    .Attr("num_epoch_sources: int >= 0")
    .Attr("pad_modes: list({'none', 'edge', 'value'})")
    .Attr("anchor_step: int = 0")
    .Attr("shuffle: bool = false")
    .Attr("draws: int = 0")
    .Attr("group_ends_entry: int = -1")
    .Attr("ticket_ends_entry: int = -1")
    .Attr("first_epoch: int = 0")
    .Attr("files_entry: int = -1")
    .Attr("file_sizes_entry: int = -1")
    .Attr("pieces_entry: int = -1")
    .SetDoNotOptimize()
    .SetShapeFn([](InferenceContext* c) { return TableShape(c, "table"); })
    .Doc(R"doc(
The first version of `SlideTableDatasetV2`.

table: The components. After them come the tensors that the attributes
  `..._entry` give the index of.
group_ends_entry: The `group_ends`.
ticket_ends_entry: The `cumulative_weights`.
files_entry: For each file, its path and the bytes that it must begin with. With
  it, the components give only their type and the shape of a row.
file_sizes_entry: The `file_sizes`.
pieces_entry: The `pieces`, with only the first seven numbers of each.
)doc");

// Private to `numpy_batches`, and never part of a stored graph.
REGISTER_OP("_SlideOpenReader")
    .Input("dataset: variant")
    .Input("batch_size: int64")
    .Input("fetch_size: int64")
    .Input("drop_short_batch: bool")
    .Output("owner: resource")
    .Output("address: uint64")
    .Output("length: int64")
    .SetIsStateful()
    .SetShapeFn([](InferenceContext* c) {
      for (int i = 0; i < c->num_outputs(); ++i) c->set_output(i, c->Scalar());
      return OkStatus();
    })
    .Doc(R"doc(
Begins an epoch of a table or of patches, for `TfSlidingFetch` to read.

fetch_size: The most windows that one call reads, a multiple of `batch_size`.
owner: Keeps the reader alive.
address: Where the reader is, in the process that ran this op.
length: The number of windows that it will give.
)doc");

}  // namespace
}  // namespace tf_sliding
