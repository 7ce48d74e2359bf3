// After Prell, Kyriakou and Kalender, Phys. Med. Biol. 54, 3881 (2009). On a polar grid a ring is a stripe:
// what a median along the radius takes away, and a mean round the circle keeps.
#include <fmt/format.h>

#include <algorithm>

#include "kernels/interpolate/geometry_kernels.hpp"
#include "kernels/rings/polar_grid.hpp"
#include "kernels/rings/ring_kernels.hpp"
#include "kernels/simd/dispatch.hpp"
#include "methods/common/pack_loops.hpp"
#include "methods/common/shared_parameters.hpp"
#include "runtime/core/plain_text.hpp"
#include "runtime/method/registry.hpp"

namespace sinoflow::methods {
namespace {

class RemoveRing : public BlockMethod {
 public:
  void declare(Parameters& parameters) override {
    parameters.add("center_x", centre_x_, "The column of the rings' centre; null is the middle.")
        .in("pixels");
    parameters.add("center_y", centre_y_, "The row of the rings' centre; null is the middle.").in("pixels");
    parameters.add("thresh", strongest_ring_, "What stands out by more than this is no ring.")
        .in("data units")
        .at_least(0);
    parameters.add("thresh_max", highest_, "Higher values count as this one in the search for rings.")
        .in("data units");
    parameters.add("thresh_min", lowest_, "Lower values count as this one in the search for rings.")
        .in("data units");
    parameters.add("theta_min", shortest_arc_, "The shortest arc that counts as a ring.")
        .in("degrees")
        .at_most(179);
    parameters.add("rwidth", widest_ring_, "The width of the widest ring.").in("pixels");
    parameters.add_custom("int_mode", "WRAP or REFLECT", "WRAP",
                          "WRAP looks for whole rings; REFLECT treats the two halves of a slice apart.",
                          [this](const Value& value) { return store_mode(value); });
    parameters.add_without_effect("rec", "The slices come from the step before.");
    declare_tomopy_threads(parameters);
  }

  void check() const override {
    if (lowest_ <= highest_) return;
    throw ParameterError("thresh_min",
                         fmt::format("is {}, which is above 'thresh_max', {}", lowest_, highest_),
                         "Give the range of the sample's values.");
  }

  Needs plan(const Volume& input) override {
    rows_ = input.shape.angles;
    columns_ = input.shape.columns;
    grid_ = PolarGrid(rows_, columns_, centre("center_x", centre_x_, columns_),
                      centre("center_y", centre_y_, rows_));
    if (grid_.radii() > PolarGrid::most_radii) {
      throw Error(fmt::format("the slices have room for rings of radius {}, but the most is {}",
                              grid_.radii(), PolarGrid::most_radii),
                  "Reconstruct smaller slices.");
    }
    Needs needs{.output = input.as(DType::f32),
                .pattern = Pattern::sinogram,
                .effect = Effect::transforms_in_place,
                .keeps_quantity = true};
    if (!input.is_reconstructed) {
      needs.warnings.emplace_back("it is meant for reconstructed slices; on sinograms, use a stripe filter");
    } else if (median_half(zones) + 1 >= 2 * grid_.radii()) {
      // Over half of the median's window then lies off the grid, and reads 0.
      needs.objection.emplace(
          fmt::format(
              "'rwidth' is {}, but the slices have a radius of only {}, so the sample itself would be "
              "taken for a ring",
              widest_ring_, grid_.radii()),
          "Give the width of the widest ring.");
    }
    return needs;
  }

  Footprint footprint(std::size_t batch) const override {
    const std::size_t half = median_half(zones);
    const Bytes along_rays =
        bytes_for<PackedValues>((grid_.radii() + 2 * half) + grid_.radii() + (2 * half + 2));
    return {.tables = bytes_for<std::uint32_t>(rows_ * columns_),
            .shared = images_bytes(batch, grid_.rays(), polar_columns()),
            .per_worker = std::max(along_rays, pack_loop_bytes(grid_.rays(), grid_.rays()))};
  }

  void start(Arena& tables, Context& context) override {
    cells_ = tables.take<std::uint32_t>(rows_ * columns_);
    context.for_each(rows_, [&](std::size_t row, Worker& /*worker*/) {
      grid_.locate_row(row, spread_stride(polar_columns()), &cells_[row * columns_]);
    });
  }

  void run(const ConstBlock& input, const Block& output, Context& context) override {
    const ConstPlanes images = planes_of<float>(input);
    const Planes polar = take_images(context.scratch, images.slices, grid_.rays(), polar_columns());
    for_each_piece(context, {0, images.slices}, grid_.rays(), pack_lines,
                   [&](std::size_t image, Range rays, Worker& worker) {
                     find_narrow_features(images.line(image, 0), rays, polar.line(image, rays.begin),
                                          polar.line_stride, worker.scratch);
                   });
    const std::size_t first_part = has_two_halves_ ? grid_.rays() / 2 : grid_.rays();
    keep_arcs(polar, {0, first_part}, context);
    if (has_two_halves_) keep_arcs(polar, {first_part, grid_.rays()}, context);
    subtract(images, polar, planes_of<float>(output), context);
  }

 private:
  /// Both windows grow with the radius, in zones 1 to 3.
  static constexpr std::size_t zones = 3;

  bool store_mode(const Value& value) {
    const std::string word = value.kind() == Value::Kind::text ? lowered(value.text()) : "";
    has_two_halves_ = word == "reflect";
    return has_two_halves_ || word == "wrap";
  }

  static double centre(const char* name, std::optional<double> given, std::size_t length) {
    const auto last = static_cast<double>(length - 1);
    if (!given || (*given >= 0 && *given <= last)) return given.value_or(last / 2);
    throw ParameterError(name, fmt::format("is {}, which is outside the slice's 0 to {}", *given, last),
                         "Use null for the middle.");
  }

  /// The last holds a zero, for the voxels that are off the grid.
  std::size_t polar_columns() const { return grid_.radii() + 1; }

  Range radii_of(std::size_t zone) const {
    return {(zone - 1) * grid_.radii() / zones, zone * grid_.radii() / zones};
  }

  /// From twice the radius on, most of a window is the zeros past the rays' ends, and its length is all one.
  std::size_t median_half(std::size_t zone) const {
    return std::min(zone * (2 * widest_ring_ + 1) / zones, 2 * grid_.radii());
  }

  void find_narrow_features(const float* slice, Range rays, float* first_ray, std::size_t ray_stride,
                            Arena& scratch) const {
    const std::size_t radii = grid_.radii();
    const std::size_t reach = median_half(zones);
    PackedValues* const values = scratch.take<PackedValues>(radii + 2 * reach).data() + reach;
    PackedValues* const differences = scratch.take<PackedValues>(radii).data();
    PackedValues* const window = scratch.take<PackedValues>(2 * reach + 2).data();
    std::fill_n(values - reach, reach, PackedValues{});
    std::fill_n(values + radii, reach, PackedValues{});
    grid_.read_rays(slice, rays, std::min(reach, radii - 1), static_cast<float>(lowest_),
                    static_cast<float>(highest_), values);
    for (std::size_t zone = 1; zone <= zones; ++zone) {
      const Range own = radii_of(zone);
      active_kernels<RingKernels>().subtract_median(values + own.begin, own.size(), median_half(zone),
                                                    static_cast<float>(strongest_ring_),
                                                    differences + own.begin, window);
    }
    active_kernels<GeometryKernels>().unpack_rows(differences, first_ray, ray_stride, rays.size(), radii);
    if (rays.begin == 0) first_ray[radii] = 0;
  }

  void keep_arcs(const Planes& polar, Range rays, const Context& context) const {
    const Extension extension = has_two_halves_ ? Extension::mirror : Extension::periodic;
    for (std::size_t zone = 1; zone <= zones; ++zone) {
      const std::size_t half = zone * (grid_.rays() * shortest_arc_ / 360) / zones;
      const auto mean = [&](const PackedValues* values, PackedValues* means, Arena& /*scratch*/) {
        active_kernels<RingKernels>().mean_where_present(values, rays.size(), half, extension, means);
      };
      const Planes part = polar.lines_in(rays).columns_in(radii_of(zone));
      map_columns(part, part, mean, context);
    }
  }

  void subtract(const ConstPlanes& images, const Planes& polar, const Planes& output,
                const Context& context) const {
    for_each_piece(context, {0, images.slices}, rows_, pack_lines,
                   [&](std::size_t image, Range rows, Worker& /*worker*/) {
                     const float* const rings = polar.line(image, 0);
                     const float* const from = images.line(image, 0);
                     float* const to = output.line(image, 0);
                     for (std::size_t voxel = rows.begin * columns_; voxel < rows.end * columns_; ++voxel) {
                       to[voxel] = from[voxel] - rings[cells_[voxel]];
                     }
                   });
  }

  std::optional<double> centre_x_;
  std::optional<double> centre_y_;
  double strongest_ring_ = 300;
  double highest_ = 300;
  double lowest_ = -100;
  std::size_t shortest_arc_ = 30;
  std::size_t widest_ring_ = 30;
  bool has_two_halves_ = false;

  std::size_t rows_ = 0;
  std::size_t columns_ = 0;
  PolarGrid grid_;
  std::span<std::uint32_t> cells_;
};

const Registration<RemoveRing> remove_ring({.names = {{"tomopy.misc.corr", "remove_ring"}},
                                            .summary = "Remove rings from reconstructed slices.",
                                            .sets_auto_axis = Pattern::sinogram,
                                            .on_arrays = Expects::slices});

}  // namespace
}  // namespace sinoflow::methods
