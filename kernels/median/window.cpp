#include "kernels/median/window.hpp"

#include <algorithm>
#include <cstdlib>

namespace sinoflow::inline kernels {
namespace {

/// Adds `count` neighbours from `first` on along the plane's second axis, at `offset` on its first.
void add_chord(MedianWindow& window, int axis, std::ptrdiff_t offset, std::ptrdiff_t first,
               std::size_t count) {
  if (axis == 0) {
    window.runs.push_back({0, offset, first, count});
  } else if (axis == 1) {
    window.runs.push_back({offset, 0, first, count});
  } else {
    for (std::size_t step = 0; step < count; ++step) window.runs.push_back({offset, first++, 0, 1});
  }
}

}  // namespace

MedianWindow MedianWindow::cube(std::size_t size, Border border) {
  MedianWindow window{.border = border};
  const std::ptrdiff_t first = first_offset(size);
  const std::ptrdiff_t end = first + static_cast<std::ptrdiff_t>(size);
  for (std::ptrdiff_t angle = first; angle < end; ++angle) {
    for (std::ptrdiff_t row = first; row < end; ++row) window.runs.push_back({angle, row, first, size});
  }
  return window;
}

MedianWindow MedianWindow::square(std::size_t size, int axis, Border border) {
  MedianWindow window{.border = border};
  const std::ptrdiff_t first = first_offset(size);
  const std::ptrdiff_t end = first + static_cast<std::ptrdiff_t>(size);
  for (std::ptrdiff_t offset = first; offset < end; ++offset) add_chord(window, axis, offset, first, size);
  return window;
}

MedianWindow MedianWindow::disc(std::size_t radius, int axis, Border border) {
  MedianWindow window{.border = border};
  const auto reach = static_cast<std::ptrdiff_t>(radius);
  for (std::ptrdiff_t offset = -reach; offset <= reach; ++offset) {
    std::ptrdiff_t half = reach;
    while (offset * offset + half * half > reach * reach) --half;
    add_chord(window, axis, offset, -half, 2 * half + 1);
  }
  return window;
}

MedianWindow::Form MedianWindow::form() const {
  const std::size_t side = runs.front().columns;
  if (!std::ranges::all_of(runs, [&](const Run& run) { return run.columns == side; })) return Form::other;
  if (side == 3 && runs.size() == 3) return Form::square_of_three;
  if (runs.size() != side * side) return Form::other;
  return side == 3 ? Form::cube_of_three : side == 5 ? Form::cube_of_five : Form::other;
}

std::size_t MedianWindow::values() const {
  std::size_t count = 0;
  for (const Run& run : runs) count += run.columns;
  return count;
}

PerPattern<std::size_t> MedianWindow::halo() const {
  PerPattern<std::size_t> reach;
  for (const Run& run : runs) {
    reach.projection = std::max<std::size_t>(reach.projection, std::abs(run.angle));
    reach.sinogram = std::max<std::size_t>(reach.sinogram, std::abs(run.row));
  }
  return reach;
}

}  // namespace sinoflow::inline kernels
