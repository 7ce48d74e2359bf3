#include "engine/moments/reduction.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <deque>

#include "engine/moments/chunk_window.hpp"
#include "runtime/core/wording.hpp"
#include "runtime/core/workers.hpp"

namespace sinoflow::engine::moments {
namespace {

class Reduction {
 public:
  Reduction(const Inputs& inputs, const Schedule& schedule, MemoryBudget& budget, RunObserver& observer)
      : inputs_(inputs),
        schedule_(schedule),
        progress_{
            .observer = &observer, .to = static_cast<double>(inputs.length()), .total = inputs.length()},
        workers_(schedule.workers),
        accumulators_(budget, inputs.arrays.size(), product(schedule.tile)),
        pool_(budget, "decoding", decoder_needs(inputs), schedule.decoders),
        strips_(budget, "strips", schedule.workers * strip_bytes(inputs)) {
    for (const auto& array : inputs.arrays) windows_.emplace_back(*array, inputs.axis, schedule, budget);
    // Kernels read the padding of a strip too.
    std::ranges::fill(strips_.as<double>(), 0.0);
  }

  void run(ResultFile& results) {
    progress_.report(0);
    Box::whole(inputs_.face()).for_each_piece(schedule_.block, [&](const Box& block) {
      block.for_each_piece(schedule_.tile, [&](const Box& tile) {
        reduce_tile(tile);
        accumulators_.deliver(tile.count(), [&](const Moment& moment, std::span<const double> values) {
          results.write(moment, tile, values);
        });
      });
    });
    for (std::size_t array = 0; array < windows_.size(); ++array) {
      if (const std::size_t absent = windows_[array].absent_chunks(); absent > 0)
        progress_.observer->warn(fmt::format("{} lacks {}, for which its fill value was taken",
                                             inputs_.arrays[array]->name(), counted(absent, "chunk")));
    }
  }

 private:
  void reduce_tile(const Box& tile) {
    for (ChunkWindow& window : windows_) window.start(tile);
    positions_ = tile.count();
    strip_width_ =
        std::min(round_up(divide_up(positions_, workers_.count()), SampleRows::group), widest_strip);
    const std::size_t length = inputs_.length();
    for (std::size_t begin = 0; begin < length; begin += schedule_.stretch) {
      const Range rows{begin, std::min(begin + schedule_.stretch, length)};
      if (begin == 0 || !schedule_.looks_ahead) work(rows.end, {});
      work(schedule_.looks_ahead ? std::min(rows.end + schedule_.stretch, length) : rows.end, rows);
      values_done_ += rows.size() * positions_;
      progress_.report(static_cast<double>(values_done_) / static_cast<double>(product(inputs_.extent())));
    }
  }

  /// Decodes the chunks up to `decoded_end` and adds up `rows`, which were decoded before.
  void work(std::size_t decoded_end, Range rows) {
    std::vector<std::size_t> first_chunk{0};
    for (ChunkWindow& window : windows_)
      first_chunk.push_back(first_chunk.back() + window.extend_to(decoded_end));
    const auto decode = [&](std::size_t chunk, const Workspace& workspace) {
      const std::size_t array = std::ranges::upper_bound(first_chunk, chunk) - first_chunk.begin() - 1;
      windows_[array].decode(chunk - first_chunk[array], workspace.scratch);
    };
    const auto add = [&](std::size_t strip, std::size_t worker) {
      double* const spare = strips_.as<double>().data() + worker * (strip_bytes(inputs_) / sizeof(double));
      add_strip({strip * strip_width_, std::min((strip + 1) * strip_width_, positions_)}, rows, spare);
    };
    io::both([&] { pool_.for_each(first_chunk.back(), decode); },
             [&] { workers_.for_each(rows.empty() ? 0 : divide_up(positions_, strip_width_), add); });
  }

  void add_strip(Range strip, Range rows, double* spare) {
    std::array<Samples, most_arrays> samples{};
    for (std::size_t row = rows.begin; row < rows.end; row += SampleRows::most_rows) {
      const Range batch{row, std::min(row + SampleRows::most_rows, rows.end)};
      for (std::size_t array = 0; array < windows_.size(); ++array)
        samples[array] =
            windows_[array].samples(strip, batch, spare + array * SampleRows::most_rows * strip_stride);
      accumulators_.add(strip.begin, {batch.size(), strip.size(), row}, samples);
    }
    if (rows.end == inputs_.length()) accumulators_.finish(strip, rows.end);
  }

  const Inputs& inputs_;
  const Schedule& schedule_;
  ProgressRange progress_;
  Workers workers_;
  Accumulators accumulators_;
  ChunkPool pool_;
  Buffer strips_;
  std::deque<ChunkWindow> windows_;

  /// Of the tile at hand.
  std::size_t positions_ = 0;
  std::size_t strip_width_ = 0;
  std::size_t values_done_ = 0;
};

}  // namespace

void reduce(const Inputs& inputs, const Schedule& schedule, ResultFile& results, RunObserver& observer) {
  MemoryBudget budget(leased_bytes(inputs, schedule));
  const IoPool pool(schedule.io_limits());
  Reduction(inputs, schedule, budget, observer).run(results);
}

}  // namespace sinoflow::engine::moments
