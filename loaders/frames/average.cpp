#include "loaders/frames/average.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "runtime/core/buffer.hpp"

namespace sinoflow::loaders {
namespace {

/// The image is averaged in bands of rows, so that the sums stay small where the file allows it.
struct Bands {
  explicit Bands(const FrameLayout& layout)
      : line_bytes(layout.shape.columns * size_of(layout.dtype)),
        decoded_on_workers(layout.staging.per_worker > 0) {
    constexpr std::size_t band_pixels = 256 * 1024;
    const std::size_t wanted = divide_up(band_pixels, layout.shape.columns);
    rows = std::min(round_up(wanted, layout.granule.sinogram), layout.shape.rows);
    sum_bytes = rows * layout.shape.columns * sizeof(double);
    granule_bytes = layout.granule.projection * rows * line_bytes;
  }

  Bytes line_bytes;
  /// Then each worker gets a granule of frames to decode.
  bool decoded_on_workers;
  std::size_t rows = 0;
  Bytes sum_bytes = 0;
  Bytes granule_bytes = 0;
};

constexpr Bytes enough_in_flight = 16_MiB;

/// What a reader of the frames will leave of the budget.
Bytes room_for_pixels(const FrameLayout& layout, const MemoryBudget& budget) {
  const Bytes taken = budget.leased() + layout.staging.total(io::limits());
  return round_down(budget.limit() - std::min(budget.limit(), taken), page_size());
}

template <class T>
void add_line(const std::byte* line, std::span<double> sums) {
  const auto* values = reinterpret_cast<const T*>(line);
  for (std::size_t column = 0; column < sums.size(); ++column) sums[column] += values[column];
}

/// `values` is room for one of each frame.
template <class T>
void median_of_lines(const FrameWindow& window, std::size_t row, std::span<float> values,
                     std::span<float> medians) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  for (std::size_t column = 0; column < medians.size(); ++column) {
    for (std::size_t frame = 0; frame < values.size(); ++frame) {
      const float value = reinterpret_cast<const T*>(window.line(window.frames.begin + frame, row))[column];
      values[frame] = std::isnan(value) ? INFINITY : value;  // NaN has no place in an order.
    }
    std::nth_element(values.begin(), middle, values.end());
    medians[column] =
        values.size() % 2 == 1 ? *middle : *middle / 2 + *std::max_element(values.begin(), middle) / 2;
  }
}

}  // namespace

Staging averaging_staging(const FrameLayout& frames) {
  const Bands bands(frames);
  Staging staging = frames.staging;
  staging.shared += Buffer::cost(bands.sum_bytes);
  const bool grows = bands.decoded_on_workers && frames.granule.projection < frames.shape.angles;
  (grows ? staging.per_worker : staging.shared) += Buffer::cost(bands.granule_bytes);
  return staging;
}

void average(const Frames& frames, Range which, std::span<float> mean, MemoryBudget& budget,
             Workers& workers) {
  const FrameLayout& layout = frames.layout();
  const std::size_t count = which.size();
  const std::size_t rows = layout.shape.rows;
  const std::size_t columns = layout.shape.columns;
  if (mean.size() != rows * columns) throw std::logic_error("a mean image has not the size of the frames");
  const Bands bands(layout);
  const Bytes frame_bytes = bands.rows * bands.line_bytes;
  const Buffer sum_memory(budget, owners::scratch, bands.sum_bytes);
  // Where the budget has more room than was planned for, more frames are on their way at once.
  const std::size_t spare = std::min(room_for_pixels(layout, budget), enough_in_flight) / bands.granule_bytes;
  const std::size_t granules = std::max(bands.decoded_on_workers ? workers.count() : 1, spare);
  const std::size_t at_once = std::min(layout.granule.projection * granules, count);
  const Buffer pixels(budget, owners::scratch, at_once * frame_bytes);
  const std::unique_ptr<FrameReader> reader = frames.open(budget, workers);
  const auto add = layout.dtype == DType::u16 ? add_line<std::uint16_t> : add_line<float>;

  for (std::size_t top = 0; top < rows; top += bands.rows) {
    const Range band = Range{0, rows}.piece(top, bands.rows);
    const std::span<double> sums = sum_memory.as<double>().first(band.size() * columns);
    std::ranges::fill(sums, 0.0);
    for (std::size_t first = which.begin; first < which.end; first += at_once) {
      const FrameWindow window{pixels.data(), which.piece(first, at_once), band, frame_bytes,
                               bands.line_bytes};
      reader->read(window);
      workers.for_each(band.size(), [&](std::size_t row, std::size_t /*worker*/) {
        for (std::size_t frame = window.frames.begin; frame < window.frames.end; ++frame) {
          add(window.line(frame, top + row), sums.subspan(row * columns, columns));
        }
      });
    }
    const auto divisor = static_cast<double>(count);
    std::ranges::transform(sums, &mean[top * columns],
                           [=](double sum) { return static_cast<float>(sum / divisor); });
  }
}

Staging median_staging(const FrameLayout& frames) {
  return frames.staging + Staging{Buffer::cost(frames.shape.angles * Bands(frames).line_bytes),
                                  Buffer::cost(frames.shape.angles * sizeof(float))};
}

void take_median(const Frames& frames, Range which, std::span<float> median, MemoryBudget& budget,
                 Workers& workers) {
  const FrameLayout& layout = frames.layout();
  const Range all{0, layout.shape.rows};
  const std::size_t columns = layout.shape.columns;
  const Bands bands(layout);
  const Bytes stride = Buffer::cost(which.size() * sizeof(float));
  const Buffer values(budget, owners::scratch, workers.count() * stride);
  const std::size_t rows = std::clamp<std::size_t>(
      room_for_pixels(layout, budget) / (which.size() * bands.line_bytes), 1, bands.rows);
  const Buffer pixels(budget, owners::scratch, which.size() * rows * bands.line_bytes);
  const std::unique_ptr<FrameReader> reader = frames.open(budget, workers);
  const auto find = layout.dtype == DType::u16 ? median_of_lines<std::uint16_t> : median_of_lines<float>;

  for (std::size_t top = 0; top < all.end; top += rows) {
    const FrameWindow window{pixels.data(), which, all.piece(top, rows), rows * bands.line_bytes,
                             bands.line_bytes};
    reader->read(window);
    workers.for_each(window.rows.size(), [&](std::size_t row, std::size_t worker) {
      find(window, top + row, values.as<float>().subspan(worker * stride / sizeof(float), which.size()),
           median.subspan((top + row) * columns, columns));
    });
  }
}

}  // namespace sinoflow::loaders
