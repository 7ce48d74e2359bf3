#include "methods/centre/sinogram_observer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace sinoflow::methods {

void RowChoice::declare(Parameters& parameters) {
  parameters
      .add_custom("ind", "an integer, 'mid' or null", Value(), help_,
                  [this](const Value& value) {
                    row_.reset();
                    if (value.kind() == Value::Kind::integer) row_ = value.integer();
                    return row_ || value.is_null() || value.is_word("mid");
                  })
      .in("rows");
}

void SinogramObserver::declare_averaging(Parameters& parameters) {
  parameters.add("average_radius", radius_, "Rows on either side to average with, against noise.")
      .in("pixels");
}

Range RowChoice::rows_in(const Volume& input, std::size_t radius) const {
  const Shape shape = input.shape;
  // After a swept step, the rows are its values. Before it, they may be just those that are needed.
  const Excerpt loaded = input.excerpt && !input.excerpt->repeats ? *input.excerpt : Excerpt{shape.rows};
  const auto height = static_cast<std::int64_t>(input.binning.detector_rows(loaded.rows));
  const std::int64_t given = row_.value_or((height - 1) / 2);
  if (given < -height || given >= height) {
    throw ParameterError("ind", fmt::format("is {}, but the data have rows 0 to {}", given, height - 1),
                         "It counts from the start of the preview. Use 'mid' for the middle row.");
  }
  if (radius > (loaded.rows - 1) / 2) {
    throw ParameterError("average_radius",
                         fmt::format("is {}, but the data have only rows 0 to {}", radius, loaded.rows - 1),
                         fmt::format("Use at most {}.", (loaded.rows - 1) / 2));
  }
  const auto on_detector = static_cast<std::size_t>(given < 0 ? given + height : given);
  const std::size_t row = std::min(on_detector / input.binning.factor, loaded.rows - 1) - loaded.first_row;
  return Range{row, row + 1}.widened(radius, shape.rows);
}

Needs SinogramObserver::plan_sample(const Volume& input) {
  rows_ = row_.rows_in(input, radius_);
  binning_ = input.binning;
  mean_ = {.rows = input.shape.angles, .columns = input.shape.columns};
  return {.input = input.dtype,
          .output = input,
          .effect = Effect::observes,
          .sample = Sample{Pattern::sinogram, {rows_}}};
}

void SinogramObserver::start(Arena& tables, Context& context) {
  const std::span<float> values = tables.take<float>(mean_.rows * mean_.columns);
  context.for_each(mean_.rows, [&](std::size_t angle, Worker& /*worker*/) {
    std::ranges::fill(values.subspan(angle * mean_.columns, mean_.columns), 0.0F);
  });
  mean_.values = values.data();
}

// Blocks come in order, so each pixel adds up its rows in the same order in either pattern.
void SinogramObserver::run(const ConstBlock& block, const Block& /*output*/, Context& context) {
  const Range rows = block.rows().overlap(rows_);
  if (rows.empty()) return;
  const float share = 1 / static_cast<float>(rows_.size());
  with_type(block.dtype, [&]<class T>(T /*zero*/) {
    const View<const T> view = block.view<T>();
    context.for_each(view.angles.size(), [&](std::size_t task, Worker& /*worker*/) {
      const std::size_t angle = view.angles.begin + task;
      float* const sums = mean_.values + angle * view.columns;
      for (std::size_t row = rows.begin; row < rows.end; ++row) {
        const T* const line = view.line(angle, row);
        for (std::size_t x = 0; x < view.columns; ++x) {
          const auto value = static_cast<float>(line[x]);
          if (std::isfinite(value)) sums[x] += share * value;
        }
      }
    });
  });
}

void SinogramObserver::illustrate(Curve curve, const Context& context) const {
  context.illustrate(std::move(curve).on_detector(binning_));
}

}  // namespace sinoflow::methods
