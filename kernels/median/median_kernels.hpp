#pragma once

#include "kernels/borders/border.hpp"

namespace sinoflow::inline kernels {

/// Which values give way to the median of their window.
struct Replacement {
  enum class Which : std::uint8_t {
    all,
    /// |value - median| >= difference, which is above 0.
    distant,
    /// value - median >= difference.
    bright,
  };
  Which which = Which::all;
  float difference = 0;
};

/// The part of a window that lies in one line: `count` values, from `first` columns past the centre on.
struct WindowLine {
  const void* values;
  std::ptrdiff_t first;
  std::size_t count;
};

/// One line to filter with a window of any shape.
struct WindowTask {
  const WindowLine* lines;
  std::size_t line_count;
  const void* centre;
  void* output;
  std::size_t columns;
  Border border;
  Replacement replacement;
  /// `MedianKernels::vector_bytes` for each value of the window, on a cache line.
  void* scratch;
};

/// Neighbouring lines of one slice to filter with a window of 3 x 3 x 3.
struct CubeTask {
  static constexpr std::size_t most_lines = 4;

  /// From the line before the first to the line after the last: each in three neighbouring slices.
  const void* inputs[most_lines + 2][3];
  void* outputs[most_lines];
  std::size_t line_count;
  std::size_t columns;
  Replacement replacement;
};

/// The same with a window of 5 x 5 x 5.
struct WideCubeTask {
  static constexpr std::size_t most_lines = 16;

  /// From two lines before the first to two after the last: each in five neighbouring slices.
  const void* inputs[most_lines + 4][5];
  void* outputs[most_lines];
  std::size_t line_count;
  std::size_t columns;
  Border border;
};

/// Medians take the upper of two middle values. Outputs never overlap inputs.
struct MedianKernels {
  /// What all but `window` need. `square` and `cube` repeat the first and the last column.
  static constexpr std::size_t least_columns = 32;

  struct Filters {
    /// A window of uint16 holds at most 65535 values.
    void (*window)(const WindowTask& task);
    /// 3 x 3, round the second of three lines.
    void (*square)(const void* const* lines, void* output, std::size_t columns, Replacement replacement);
    /// Null where the type changes.
    void (*cube)(const CubeTask& task);
    /// Likewise. It replaces all values.
    void (*wide_cube)(const WideCubeTask& task);
  };

  Filters u16;
  Filters u16_to_f32;
  Filters f32;
  std::size_t vector_bytes;
};

}  // namespace sinoflow::inline kernels
