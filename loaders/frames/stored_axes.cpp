#include "loaders/frames/stored_axes.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "runtime/core/error.hpp"
#include "runtime/core/wording.hpp"

namespace sinoflow::loaders {
namespace {

// Far beyond any scan, and small enough that no size in bytes overflows.
constexpr std::size_t most_frames = 1U << 22U;
constexpr std::size_t longest_side = 1U << 18U;

/// DXchange says "theta:y:x" or "y:theta:x", with "theta_dark" or "theta_white" for darks and flats.
Pattern stored_order(const std::string& name, const std::string& axes) {
  if (axes.find("theta") == std::string::npos || std::ranges::count(axes, ':') != 2)
    return Pattern::projection;
  if (axes.starts_with("theta") && !axes.ends_with(":x:y")) return Pattern::projection;
  if (axes.starts_with("y:theta")) return Pattern::sinogram;
  throw Error(fmt::format("{} has its axes in the order '{}', which is not supported", name, axes),
              "Store it as 'theta:y:x' or 'y:theta:x'.");
}

}  // namespace

StoredAxes frame_axes(const std::string& name, const Extent& extent,
                      const std::optional<std::string>& attribute) {
  StoredAxes axes{extent.size()};
  if (axes.rank != 2 && axes.rank != 3) {
    throw Error(fmt::format("{} has {}, but frames have 3: frames, rows and columns", name,
                            counted(axes.rank, "dimension")));
  }
  if (axes.rank == 3) axes.order = stored_order(name, attribute.value_or(""));
  const auto [frames, rows, columns] = axes.shape_of(extent);
  if (frames > most_frames || std::max(rows, columns) > longest_side || rows == 0 || columns == 0) {
    throw Error(fmt::format("{} has {} of {} x {} pixels, which cannot be a scan", name,
                            counted(frames, "frame"), rows, columns));
  }
  return axes;
}

}  // namespace sinoflow::loaders
