#include "engine/look/surveyor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "engine/job/made_pipeline.hpp"
#include "engine/look/axis_finding.hpp"
#include "engine/look/contact_sheet.hpp"
#include "loaders/frames/frame_scan.hpp"
#include "loaders/frames/selection.hpp"
#include "loaders/memory/array_frames.hpp"
#include "runtime/pipeline/read.hpp"
#include "runtime/pipeline/written_step.hpp"

namespace sinoflow::engine {
namespace {

using methods::Bands;

Pipeline tile_pipeline(double centre) {
  return after_loader({step_of("httomolibgpu.prep.stripe", "remove_stripe_based_sorting", {{"size", 7}}),
                       step_of("sinoflow.methods", "reconstruct", {{"center", centre}})});
}

/// Hands `bands` the blocks of a scan whose views and rows are those listed.
Watch gather(const Bands& bands, const std::vector<std::size_t>& views, const std::vector<std::size_t>& rows,
             bool is_part) {
  Sample sample{Pattern::sinogram, {}};
  for (std::size_t index = 0; index < rows.size(); ++index) {
    const std::size_t row = is_part ? index : rows[index];
    if (sample.runs.empty() || sample.runs.back().end < row) sample.runs.push_back({row, row});
    ++sample.runs.back().end;
  }
  const auto see = [&bands, &views, &rows, is_part](const ConstBlock& block, const Context& context) {
    const auto places_in = [&](const std::vector<std::size_t>& listed, Range range) {
      const auto place = [&](std::size_t index) -> std::size_t {
        return std::ranges::lower_bound(listed, index) - listed.begin();
      };
      return is_part ? range : Range{place(range.begin), place(range.end)};
    };
    const Range own_views = places_in(views, block.angles());
    const Range own_rows = places_in(rows, block.rows());
    for (std::size_t row = own_rows.begin; row < own_rows.end && !own_views.empty(); ++row) {
      const std::vector<Bands::Share> shares = bands.shares_of(rows[row]);
      context.for_each(own_views.size(), [&](std::size_t task, Worker& worker) {
        const std::size_t view = own_views.begin + task;
        const std::span<float> line = worker.scratch.take<float>(block.columns);
        with_type(block.dtype, [&]<class T>(T /*zero*/) {
          std::copy_n(block.view<T>().line(is_part ? view : views[view], is_part ? row : rows[row]),
                      line.size(), line.begin());
        });
        bands.add(shares, view, line);
      });
    }
  };
  return {sample, see};
}

/// The one sinogram that a contact sheet is made from. Whole slices are shown small, so they need few views
/// and columns.
struct SheetSource {
  SheetSource(const Volume& volume, bool detail)
      : choice(methods::ViewChoice::spread(volume.angles,
                                           detail ? volume.shape.angles : 2 * ContactSheet::tile_side)),
        layout{.shape = {choice.views.size(), volume.shape.rows, volume.shape.columns},
               .rows = {0},
               .reach = std::clamp<std::size_t>(volume.shape.rows / 64, 1, 3),
               .bin = detail ? 1 : divide_up(volume.shape.columns, ContactSheet::tile_side)} {}

  Bytes sinogram_bytes() const { return layout.floats() * sizeof(float); }
  Bytes slice_bytes() const { return layout.columns() * layout.columns() * sizeof(float); }
  Bytes held_bytes() const {
    return Buffer::cost(sinogram_bytes()) + Buffer::cost(slice_bytes()) + ContactSheet::leased_bytes();
  }

  /// Its `places`, as a scan of one row. `values` may be empty where it is only planned for.
  std::unique_ptr<Scan> as_scan(std::span<const float> values, std::vector<std::size_t> places,
                                const Volume& volume) const {
    std::ranges::sort(places);
    const auto array =
        loaders::FrameArray::dense(values.data(), {choice.views.size(), 1, layout.columns()}, DType::f32);
    loaders::ScanParts parts{
        .projections = loaders::stack_in_memory(array)->select(places, {{0, 1}, {0, layout.columns()}})};
    std::vector<double> shifts;
    for (const std::size_t place : places) {
      parts.angles.push_back(volume.angles[choice.views[place]]);
      if (const auto& recorded = volume.acquisition.shifts;
          recorded && recorded->size() == volume.shape.angles)
        shifts.push_back((*recorded)[choice.views[place]] / static_cast<double>(layout.bin));
    }
    if (!shifts.empty())
      parts.acquisition = {.pixel_size = 1, .shifts = std::make_shared<std::vector<double>>(shifts)};
    return loaders::scan_from(std::move(parts));
  }

  methods::ViewChoice choice;
  Bands::Layout layout;
};

/// Of the rows that count, the nearest to the middle of the sample.
std::size_t row_for_sheet(const methods::Survey& survey) {
  const std::vector<methods::RowAxis> counting = accepted_rows(survey);
  return counting.empty() ? survey.telling_row : counting[(counting.size() - 1) / 2].row;
}

std::vector<double> centres_for_sheet(const methods::Survey& survey, std::size_t row) {
  // Fine next to the centre, and at the ends wrong enough for any eye.
  constexpr double offsets[ContactSheet::tiles]{-8, -4, -2, -1, 0, 1, 2, 4, 8};
  const methods::AxisLine& line = survey.line;
  const auto width = static_cast<double>(survey.scan.columns);
  const std::size_t middle = survey.scan.rows / 2;
  const double found = line.axis().column_at(static_cast<double>(row) - static_cast<double>(middle));
  const bool has_guess = std::isfinite(line.uncertainty);
  std::vector<double> centres;
  for (std::size_t tile = 0; tile < ContactSheet::tiles; ++tile) {
    const double from_middle = static_cast<double>(tile) - (ContactSheet::tiles - 1) / 2.0;
    const double column = line.is_found() ? std::round(found * 100) / 100 + offsets[tile]
                                          : (has_guess ? std::round(found) : (width - 1) / 2) +
                                                from_middle * std::ceil(width / 64);
    centres.push_back(std::clamp(column, 0.0, width - 1));
  }
  return centres;
}

}  // namespace

SurveyInput SurveyInput::of_raw_scan(const Scan& scan, bool uses_references, bool takes_logarithm) {
  Value::List steps;
  if (uses_references) {
    steps.push_back(step_of("sinoflow.methods", "flat_field", {}));
  } else if (takes_logarithm) {
    steps.push_back(step_of("tomopy.prep.normalize", "minus_log"));
  }
  return {.corrections = after_loader(std::move(steps)), .volume = scan.layout().volume};
}

Surveyor::Surveyor(const Scan& scan, SurveyInput input, Resources resources,
                   const std::filesystem::path& scratch_folder, Observer& observer, const StopRequest& stop)
    : scan_(scan),
      input_(std::move(input)),
      resources_(std::move(resources)),
      scratch_folder_(scratch_folder),
      observer_(observer),
      stop_(stop) {
  // Larger blocks would only raise the peak.
  constexpr std::size_t enough_slices = 32;
  resources_.thickens_reads = false;
  resources_.max_slices = std::max(enough_slices, resources_.threads);
}

Sampler Surveyor::sampler(Bytes held) const { return {resources_, held, scratch_folder_, observer_, stop_}; }

// A tilt can make it read any number of rows.
Bytes Surveyor::least_to_read(const Sampler& sampler, const std::vector<std::size_t>& views) const {
  const Range rows{0, input_.volume.shape.rows};
  const std::unique_ptr<Scan> part = input_.is_local ? scan_.part(views, loaders::indices_of(rows)) : nullptr;
  return sampler.least(input_.corrections, (part ? *part : scan_).layout(),
                       Sample{Pattern::sinogram, {rows}});
}

Bytes Surveyor::least_leased(bool detail) const {
  Bytes least =
      least_to_read(sampler(methods::survey_bytes(input_.volume)), methods::surveyed_views(input_.volume));
  for (const bool is_detailed : {false, detail}) {
    const SheetSource source(input_.volume, is_detailed);
    const Sampler drawing = sampler(source.held_bytes());
    const std::unique_ptr<Scan> held =
        source.as_scan({}, loaders::indices_of({0, source.choice.views.size()}), input_.volume);
    least = std::max({least, least_to_read(drawing, source.choice.views),
                      drawing.least(tile_pipeline(0), held->layout(), keep_rows({{0, 1}}, {}).sample)});
  }
  return least - resources_.library_allowance;
}

void Surveyor::read(Sampler& sampler, const std::vector<std::size_t>& views, const Bands& bands) {
  const std::vector<std::size_t> rows = bands.rows_to_read();
  const std::unique_ptr<Scan> part = input_.is_local ? scan_.part(views, rows) : nullptr;
  const Sampler::Outcome outcome =
      sampler.run(input_.corrections, part ? *part : scan_, gather(bands, views, rows, part != nullptr));
  warnings_ = outcome.warnings;
  peak_leased_ = std::max(peak_leased_, outcome.peak - resources_.library_allowance);
}

methods::Survey Surveyor::survey(const methods::SurveyOptions& options) {
  Sampler reading = sampler(methods::survey_bytes(input_.volume));
  return methods::survey_scan(
      input_.volume, options, reading.held(),
      [&](const std::vector<std::size_t>& views, const Bands& bands) { read(reading, views, bands); });
}

Surveyor::Sheet Surveyor::draw_sheet(const methods::Survey& survey, const PictureFile& file) {
  const bool has_axis = survey.line.is_found();
  Sheet drawn{row_for_sheet(survey)};
  drawn.centres = centres_for_sheet(survey, drawn.row);
  SheetSource source(input_.volume, has_axis);
  source.layout.rows = {drawn.row};
  if (has_axis) source.layout.axis = survey.line.axis();
  Sampler drawing = sampler(source.held_bytes());
  const Buffer sinogram(drawing.held(), "sinogram", source.sinogram_bytes());
  const Bands band(source.layout, sinogram.as<float>());
  read(drawing, source.choice.views, band);
  const std::unique_ptr<Scan> held = source.as_scan(
      sinogram.as<const float>(), methods::UsableViews(band, source.choice, true).first_turn, input_.volume);

  const Buffer memory(drawing.held(), "slice", source.slice_bytes());
  const std::span<float> slice = memory.as<float>();
  const auto reconstruct = [&](std::size_t tile) {
    const double centre = std::clamp(band.from_detector(drawn.centres[tile]), 0.0,
                                     static_cast<double>(source.layout.columns() - 1));
    drawing.run(tile_pipeline(centre), *held, keep_rows({{0, 1}}, slice));
  };
  constexpr std::size_t middle = ContactSheet::tiles / 2;
  reconstruct(middle);
  ContactSheet sheet(slice, source.layout.columns(),
                     has_axis ? ContactSheet::Showing::detail : ContactSheet::Showing::whole, drawing.held());
  const Binning& binning = input_.volume.binning;
  Sheet named{binning.detector_row(drawn.row), drawn.centres};
  for (double& centre : named.centres) centre = binning.detector_column(centre);
  sheet.set_title(fmt::format("row {}, {}", named.row, name_of(survey.line.confidence)));
  for (std::size_t count = 0; count < ContactSheet::tiles; ++count) {
    const std::size_t tile = (middle + count) % ContactSheet::tiles;
    if (tile != middle) reconstruct(tile);
    std::string label = fmt::format("{:.2f}", named.centres[tile]);
    const double offset = named.centres[tile] - named.centres[middle];
    if (has_axis) label += tile == middle ? "  found" : fmt::format("  [{:+g}]", offset);
    sheet.draw(tile, slice, label, has_axis && tile == middle);
  }
  file.write(sheet.image());
  return named;
}

}  // namespace sinoflow::engine
