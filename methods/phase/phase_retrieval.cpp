#include "methods/phase/phase_retrieval.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "kernels/simd/dispatch.hpp"

namespace sinoflow::methods {
namespace {

/// Past this nothing but the mean is left of any projection.
constexpr double greatest_strength = 1e30;

/// More still share the work, but in fewer tasks each.
constexpr std::size_t most_workers = 128;

Tiling tiling_of(const PhaseFilter& filter) {
  const std::size_t lanes = fft_lanes();
  const std::size_t tiles = divide_up(filter.columns.length / 2 + 1, lanes);
  return {.bands = divide_up(filter.rows.size, 2 * lanes),
          .whole_bands = filter.rows.size / (2 * lanes),
          .tiles = tiles,
          // One column is left for aligning them.
          .tiles_in_place = (filter.columns.size - 1) / (2 * lanes)};
}

Bytes axis_bytes(const PaddedAxis& axis, std::size_t bins) {
  return fft_table_bytes(axis.length) + 2 * bytes_for<float>(bins);
}

/// `bin_at` lists `count` bins, each with its slot in the tables.
template <class BinAt>
FilterAxis make_axis(const PhaseFilter& filter, const PaddedAxis& axis, const FftPlan& fft, std::size_t count,
                     BinAt bin_at, Arena& tables) {
  const std::span<float> positive = tables.take<float>(count);
  const std::span<float> negative = tables.take<float>(count);
  for (std::size_t i = 0; i < count; ++i) {
    const auto [bin, slot] = bin_at(i);
    const Dampings<float> dampings = filter.dampings(axis, bin);
    positive[slot] = dampings.positive;
    negative[slot] = dampings.negative;
  }
  return {axis, fft, positive.data(), negative.data()};
}

void list_half_spectrum(const FftPlan& fft, std::span<BinPlaces> bins) {
  for (std::size_t i = 0; i < bins.size(); ++i) bins[i] = places_of(fft, std::min(i, fft.length / 2));
  const std::span<BinPlaces> distinct = bins.first(fft.length / 2 + 1);
  std::ranges::sort(distinct, {}, &BinPlaces::positive);
  std::ranges::fill(bins.subspan(distinct.size()), distinct.back());
}

}  // namespace

Needs PhaseRetrieval::plan(const Volume& input) {
  // The response depends on the padded size, so the few rows of a sweep are padded as the whole preview is.
  const Excerpt loaded =
      input.excerpt && !input.excerpt->repeats ? *input.excerpt : Excerpt{input.shape.rows};
  filter_ = describe({input.shape.angles, loaded.rows, input.shape.columns});
  filter_.strength /= static_cast<double>(input.binning.factor * input.binning.factor);
  filter_.rows.size = input.shape.rows;
  filter_.rows.before += loaded.first_row;
  if (std::max(filter_.rows.length, filter_.columns.length) > longest_fft) {
    throw Error(fmt::format("projections padded to {} x {} are too large to filter", filter_.rows.length,
                            filter_.columns.length),
                "Crop them with the loader's 'preview', or pad them less.");
  }
  if (!(filter_.strength <= greatest_strength)) {
    throw Error("these parameters make a filter so strong that nothing would be left of a projection",
                "Check their units.");
  }
  transform_.tiling = tiling_of(filter_);
  transform_.takes_logarithm = filter_.takes_logarithm;
  transform_.floor = filter_.floor;
  return {.output = input.as(DType::f32),
          .pattern = Pattern::projection,
          .row_reach = filter_.reach(),
          .effect = Effect::transforms_in_place,
          .takes_logarithm = filter_.takes_logarithm};
}

std::unique_ptr<DeviceMethod> PhaseRetrieval::on_device() const {
  return DeviceVersion<PhaseFilter>::of(filter_);
}

Footprint PhaseRetrieval::footprint(std::size_t batch) const {
  const std::size_t bins = transform_.tiling.tiles * fft_lanes();
  return {.tables = axis_bytes(filter_.rows, filter_.rows.length) + axis_bytes(filter_.columns, bins) +
                    bytes_for<BinPlaces>(bins),
          .shared = bytes_for<float>(largest_group(batch) * overflow_floats()),
          .per_worker = bytes_for<float>(buffer_floats())};
}

void PhaseRetrieval::start(Arena& tables, Context& /*context*/) {
  const FftPlan down = make_fft_plan(filter_.rows.length, tables);
  const auto scrambled = [&](std::size_t bin) { return std::pair(bin, down.place[bin]); };
  transform_.rows = make_axis(filter_, filter_.rows, down, down.length, scrambled, tables);

  const FftPlan across = make_fft_plan(filter_.columns.length, tables);
  const std::span<BinPlaces> bins = tables.take<BinPlaces>(transform_.tiling.tiles * fft_lanes());
  list_half_spectrum(across, bins);
  transform_.bins = bins.data();
  const auto listed = [&](std::size_t slot) { return std::pair(bins[slot].bin, slot); };
  transform_.columns = make_axis(filter_, filter_.columns, across, bins.size(), listed, tables);
}

void PhaseRetrieval::run(const ConstBlock& input, const Block& output, Context& context) {
  const std::size_t together = group_size(context.batch(), std::min(context.workers(), most_workers));
  for (std::size_t first = output.slices.begin; first < output.slices.end; first += together) {
    retrieve(input, output.part(output.slices.piece(first, together)), context.scratch, context);
  }
}

void PhaseRetrieval::retrieve(const ConstBlock& input, const Block& output, Arena scratch,
                              const Context& context) const {
  apply(Part::real, input, output, scratch, context);
}

void PhaseRetrieval::apply(Part part, const ConstBlock& input, const Block& output, Arena scratch,
                           const Context& context) const {
  const Range group = output.slices;
  const std::size_t overflow_size = overflow_floats();
  const std::size_t buffer_size = buffer_floats();
  float* const overflow = scratch.take<float>(group.size() * overflow_size).data();
  const auto run_pass = [&](PhaseKernels::Pass pass, std::size_t parts) {
    const std::size_t tasks = group.size() * parts;
    const bool looks_ahead = tasks >= 16 * context.workers();
    context.for_each(tasks, [&](std::size_t task, Worker& worker) {
      const std::size_t member = task / parts;
      const PhaseImage image{input.view<float>().line(group.begin + member, 0),
                             output.view<float>().line(group.begin + member, 0),
                             overflow + member * overflow_size, looks_ahead, part == Part::imaginary};
      pass(transform_, image, task % parts, worker.scratch.take<float>(buffer_size).data());
    });
  };
  const PhaseKernels& passes = active_kernels<PhaseKernels>();
  run_pass(passes.transform_band, transform_.tiling.bands);
  run_pass(passes.filter_tiles, transform_.tiling.tiles);
  run_pass(passes.restore_band, transform_.tiling.bands);
}

std::size_t PhaseRetrieval::largest_group(std::size_t batch) const { return group_size(batch, most_workers); }

// Just enough projections to give each worker several bands: a smaller group stays in the cache better.
std::size_t PhaseRetrieval::group_size(std::size_t batch, std::size_t workers) const {
  const std::size_t enough_bands = std::max<std::size_t>(64, 8 * workers);
  return std::min(batch, divide_up(enough_bands, transform_.tiling.bands));
}

std::size_t PhaseRetrieval::overflow_floats() const {
  const Tiling& tiling = transform_.tiling;
  const std::size_t tile_floats = 4 * fft_lanes() * fft_lanes();
  return (tiling.bands * tiling.tiles - tiling.whole_bands * tiling.tiles_in_place) * tile_floats;
}

std::size_t PhaseRetrieval::buffer_floats() const {
  return std::max(fft_buffer_floats(filter_.rows.length), fft_buffer_floats(filter_.columns.length));
}

}  // namespace sinoflow::methods
