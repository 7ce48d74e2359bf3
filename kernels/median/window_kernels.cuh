// The threads of a block take neighbouring columns, so that every load and store is coalesced. What
// neighbouring windows have in common comes from the first cache.
#pragma once

#include "kernels/median/network.cuh"
#include "kernels/median/selection.cuh"
#include "kernels/median/side_five.hpp"
#include "kernels/median/side_three.hpp"
#include "kernels/median/window.hpp"

namespace sinoflow::inline kernels {

inline constexpr unsigned filter_threads = 128;
/// Given no least number of blocks on a multiprocessor, the compiler spills registers to fit in one more.
inline constexpr unsigned least_filter_blocks = 4;

/// The angles or the rows of an input block and its output block.
struct WindowAxis {
  Range inputs;
  Range outputs;
  /// In values.
  std::size_t input_stride;
  std::size_t output_stride;

  __device__ std::size_t input_at(std::size_t index) const { return (index - inputs.begin) * input_stride; }
  __device__ std::size_t output_at(std::size_t index) const {
    return (index - outputs.begin) * output_stride;
  }
};

/// Goes along an axis of the input, from the line before `first` on. One step past an end, all borders repeat
/// the last line.
class LineWalk {
 public:
  /// It takes no more than `most_steps`.
  __device__ LineWalk(const WindowAxis& axis, std::size_t first, unsigned most_steps)
      : stride_(axis.input_stride),
        next_(axis.input_at(first)),
        offset_(first > axis.inputs.begin ? next_ - stride_ : next_),
        lines_left_(static_cast<int>(axis.inputs.piece(first, most_steps).size())) {}

  /// The offset of one line after another.
  __device__ std::size_t step() {
    const std::size_t offset = offset_;
    offset_ = next_;
    if (--lines_left_ > 0) next_ += stride_;
    return offset;
  }

 private:
  std::size_t stride_;
  std::size_t next_;
  std::size_t offset_;
  int lines_left_;
};

template <class In, class Out>
struct FilterTask {
  const In* input;
  Out* output;
  /// A thread takes a strip of lines that follow each other along this axis.
  WindowAxis along;
  WindowAxis across;
  std::size_t columns;
  Replacement replacement;

  constexpr std::size_t column_tiles() const { return divide_up(columns, filter_threads); }
  constexpr std::size_t tiles(unsigned strip) const {
    return column_tiles() * across.outputs.size() * divide_up(along.outputs.size(), strip);
  }

  /// Calls `filter(first index along, index across, column)` for each strip of this thread.
  template <class Filter>
  __device__ __forceinline__ void for_each_strip(unsigned strip, Filter filter) const {
    for (std::size_t tile = blockIdx.x; tile < tiles(strip); tile += gridDim.x) {
      const std::size_t column = tile % column_tiles() * filter_threads + threadIdx.x;
      const std::size_t place = tile / column_tiles();
      if (column >= columns) continue;
      filter(along.outputs.begin + place / across.outputs.size() * strip,
             across.outputs.begin + place % across.outputs.size(), column);
    }
  }

  __device__ float excess(int value, int median) const {
    const float difference =
        static_cast<float>(from_key<In>(value)) - static_cast<float>(from_key<In>(median));
    return replacement.which == Replacement::Which::distant ? fabsf(difference) : difference;
  }

  /// Where this holds for two medians, the value is kept for them and for all between them.
  __device__ bool keeps(int value, int median) const {
    return replacement.which != Replacement::Which::all && excess(value, median) < replacement.difference;
  }

  __device__ Out result(int value, int median) const {
    const bool replaces =
        replacement.which == Replacement::Which::all || excess(value, median) >= replacement.difference;
    return from_key<In>(replaces ? median : value);
  }

  __device__ Out* output_at(std::size_t line, std::size_t side, std::size_t column) const {
    return output + along.output_at(line) + across.output_at(side) + column;
  }

  __device__ unsigned strip_length(std::size_t first, unsigned strip) const {
    return static_cast<unsigned>(along.outputs.piece(first, strip).size());
  }
};

/// The keys of a column and its two neighbours.
template <class T>
__device__ __forceinline__ void load_three(const T* at, std::size_t column, std::size_t columns, int* keys) {
  keys[0] = to_key(__ldg(column > 0 ? at - 1 : at));
  keys[1] = to_key(__ldg(at));
  keys[2] = to_key(__ldg(column + 1 < columns ? at + 1 : at));
}

inline constexpr unsigned square_strip = 8;

/// 3 x 3, in the plane of `along` and the columns. Each triple is sorted once for three windows.
template <class In, class Out>
__global__ void __launch_bounds__(filter_threads, least_filter_blocks)
    filter_squares(const FilterTask<In, Out> task) {
  task.for_each_strip(square_strip, [&](std::size_t first, std::size_t side, std::size_t column) {
    const In* const plane = task.input + task.across.input_at(side) + column;
    LineWalk lines(task.along, first, square_strip + 2);
    SortedTriple<int> triples[square_strip + 2];
    int values[square_strip + 2];
#pragma unroll
    for (unsigned step = 0; step < square_strip + 2; ++step) {
      int keys[3];
      load_three(plane + lines.step(), column, task.columns, keys);
      values[step] = keys[1];
      triples[step] = sort_three(keys[0], keys[1], keys[2]);
    }
    Out* const output = task.output_at(first, side, column);
    const unsigned length = task.strip_length(first, square_strip);
#pragma unroll
    for (unsigned step = 0; step < square_strip; ++step) {
      const int median = median_of_nine(triples[step], triples[step + 1], triples[step + 2]);
      if (step < length) output[step * task.along.output_stride] = task.result(values[step + 1], median);
    }
  });
}

inline constexpr unsigned cube_strip = 16;
using SortNine = InRegisters<sorting_network<9>>;
using TwoCubeMedians = InRegisters<two_cube_medians>;

/// 3 x 3 x 3, two lines at a step. Each group of nine is sorted once for three windows.
template <class In, class Out>
__global__ void __launch_bounds__(filter_threads, least_filter_blocks)
    filter_cubes(const FilterTask<In, Out> task) {
  task.for_each_strip(cube_strip, [&](std::size_t first, std::size_t side, std::size_t column) {
    LineWalk sides(task.across, side, 3);
    const In* const planes[3] = {task.input + sides.step() + column, task.input + sides.step() + column,
                                 task.input + sides.step() + column};
    LineWalk lines(task.along, first, cube_strip + 2);
    // Returns the key at the group's centre.
    const auto sort_next_group = [&](int* group) {
      const std::size_t offset = lines.step();
#pragma unroll
      for (unsigned plane = 0; plane < 3; ++plane) {
        load_three(planes[plane] + offset, column, task.columns, group + 3 * plane);
      }
      const int centre = group[4];
      SortNine::run(group, group);
      return centre;
    };

    int groups[36];
    sort_next_group(groups);
    int value = sort_next_group(groups + 9);
    Out* const output = task.output_at(first, side, column);
    const unsigned length = task.strip_length(first, cube_strip);
#pragma unroll 1
    for (unsigned step = 0; step < length; step += 2) {
      const int next_value = sort_next_group(groups + 18);
      const int value_after = sort_next_group(groups + 27);
      int medians[2];
      TwoCubeMedians::run(groups, medians);
      output[step * task.along.output_stride] = task.result(value, medians[0]);
      if (step + 1 < length)
        output[(step + 1) * task.along.output_stride] = task.result(next_value, medians[1]);
      value = value_after;
#pragma unroll
      for (unsigned index = 0; index < 18; ++index) groups[index] = groups[index + 18];
    }
  });
}

using SortGroup = InRegisters<sorting_network<group_of_five>>;
using PairOfGroups = InRegisters<pair_of_groups>;
using MiddleOfPairs = InRegisters<middle_of_pairs>;

/// The keys round a voxel and the next one along, in six groups.
template <class In>
class CubesOfFive {
 public:
  /// Where a window leaves the input, it leaves the volume.
  template <class Task>
  __device__ CubesOfFive(const Task& task, Border border, std::size_t first, std::size_t side,
                         std::size_t column)
      : input_(task.input), along_(task.along), first_(first), border_(border) {
#pragma unroll
    for (int n = 0; n < 5; ++n) {
      planes_[n] = offset(task.across, side, n - 2);
      columns_[n] = static_cast<unsigned>(neighbour(column, n - 2, task.columns, border));
    }
  }

  __device__ __forceinline__ void load(int group, int* keys) const {
    const In* const line = input_ + offset(along_, first_, group - 2);
#pragma unroll
    for (unsigned n = 0; n < group_of_five; ++n)
      keys[n] = to_key(__ldg(line + planes_[n / 5] + columns_[n % 5]));
  }

  __device__ __forceinline__ void sort(int group, int* keys) const {
    load(group, keys);
    SortGroup::run(keys, keys);
  }

  __device__ __forceinline__ void sort_pair(int group, int* keys) const {
    sort(group, keys);
    sort(group + 1, keys + group_of_five);
    PairOfGroups::run(keys, keys);
  }

  __device__ int centre(int voxel) const {
    return to_key(input_[offset(along_, first_, voxel) + planes_[2] + columns_[2]]);
  }

 private:
  __device__ std::size_t offset(const WindowAxis& axis, std::size_t centre, int distance) const {
    return neighbour(centre - axis.inputs.begin, distance, axis.inputs.size(), border_) * axis.input_stride;
  }

  const In* input_;
  WindowAxis along_;
  std::size_t first_;
  Border border_;
  std::size_t planes_[5];
  unsigned columns_[5];
};

/// For one voxel or two. A dezinger sorts nothing where it would keep the value for most keys of the window,
/// since the median is then among those.
template <class In, class Out>
__device__ __forceinline__ void filter_neighbours(const FilterTask<In, Out>& task,
                                                  const CubesOfFive<In>& cubes, int length, Out* output) {
  int keys[4 * group_of_five];
  bool keeps_all = task.replacement.which != Replacement::Which::all;
#pragma unroll 1
  for (int voxel = 0; voxel < length && keeps_all; ++voxel) {
    const int value = cubes.centre(voxel);
    unsigned keeping = 0;
#pragma unroll 1
    for (int group = voxel; group < voxel + 5 && 2 * keeping < 5 * group_of_five; ++group) {
      cubes.load(group, keys);
#pragma unroll
      for (unsigned n = 0; n < group_of_five; ++n) keeping += task.keeps(value, keys[n]) ? 1 : 0;
    }
    keeps_all = 2 * keeping > 5 * group_of_five;
    output[voxel * task.along.output_stride] = from_key<In>(value);
  }
  if (keeps_all) return;

  cubes.sort_pair(1, keys);
  cubes.sort_pair(3, keys + 2 * group_of_five);
  MiddleOfPairs::run(keys, keys);
#pragma unroll 1
  for (int voxel = 0; voxel < length; ++voxel) {
    int fifth[group_of_five];
    cubes.sort(5 * voxel, fifth);
    output[voxel * task.along.output_stride] =
        task.result(cubes.centre(voxel), median_of_candidates(keys, fifth));
  }
}

/// 5 x 5 x 5, for two lines. What a window sees past an end may depend on its centre, so those lines share
/// nothing.
template <class In, class Out>
__global__ void __launch_bounds__(filter_threads, 2)
    filter_cubes_of_five(const FilterTask<In, Out> task, Border border) {
  task.for_each_strip(2, [&](std::size_t first, std::size_t side, std::size_t column) {
    const int length = static_cast<int>(task.strip_length(first, 2));
    const int at_once =
        first >= task.along.inputs.begin + 2 && first + 3 < task.along.inputs.end ? length : 1;
#pragma unroll 1
    for (int done = 0; done < length; done += at_once) {
      filter_neighbours(task, CubesOfFive<In>(task, border, first + done, side, column), at_once,
                        task.output_at(first + done, side, column));
    }
  });
}

/// A `MedianWindow` on the device.
struct WindowTable {
  const MedianWindow::Run* runs;
  unsigned run_count;
  unsigned values;
  Border border;
  Shape shape;
};

/// Any window, with `along` the angles and `across` the rows. A dezinger keeps most values after one pass.
template <class In, class Out>
__global__ void __launch_bounds__(filter_threads, least_filter_blocks)
    filter_windows(const FilterTask<In, Out> task, const WindowTable window) {
  task.for_each_strip(1, [&](std::size_t angle, std::size_t row, std::size_t column) {
    const auto keys = [&](auto visit) {
      for (unsigned index = 0; index < window.run_count; ++index) {
        const MedianWindow::Run run = window.runs[index];
        const In* const line =
            task.input +
            task.along.input_at(neighbour(angle, run.angle, window.shape.angles, window.border)) +
            task.across.input_at(neighbour(row, run.row, window.shape.rows, window.border));
        StridedLine<In>{line, task.columns}.visit_run(column, run.first_column, run.columns, window.border,
                                                      visit);
      }
    };
    const int value = to_key(task.input[task.along.input_at(angle) + task.across.input_at(row) + column]);
    const int median = bisect_for_median(keys, window.values, [&](int low, int high) {
      return task.keeps(value, low) && task.keeps(value, high);
    });
    *task.output_at(angle, row, column) = task.result(value, median);
  });
}

}  // namespace sinoflow::inline kernels
