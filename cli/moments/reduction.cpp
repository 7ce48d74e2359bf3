#include "cli/moments/reduction.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <deque>

#include "cli/moments/chunk_window.hpp"
#include "runtime/core/wording.hpp"
#include "runtime/core/workers.hpp"

namespace sinoflow::moments {
namespace {

class Reduction {
 public:
  Reduction(const Inputs& inputs, const Schedule& schedule, MemoryBudget& budget, Journal& journal)
      : inputs_(inputs),
        schedule_(schedule),
        journal_(journal),
        workers_(schedule.workers),
        accumulators_(budget, inputs.arrays.size(), count_of(schedule.tile)),
        codecs_(budget.lease("codecs", schedule.decoders * codec_bytes(inputs))),
        scratch_(budget, "decoding", schedule.decoders * scratch_bytes(inputs)),
        strips_(budget, "strips", schedule.workers * strip_bytes(inputs)) {
    for (const auto& array : inputs.arrays) windows_.emplace_back(*array, inputs.axis, schedule, budget);
    // Kernels read the padding of a strip too.
    std::ranges::fill(strips_.as<double>(), 0.0);
  }

  void run(ResultFile& results) {
    const Extent face = inputs_.face();
    journal_.progress(0, inputs_.length());
    Box{Extent(face.size()), face}.for_each_piece(schedule_.block, [&](const Box& block) {
      block.for_each_piece(schedule_.tile, [&](const Box& tile) {
        reduce_tile(tile);
        accumulators_.deliver(tile.count(), [&](const Moment& moment, std::span<const double> values) {
          results.write(moment, tile, values);
        });
      });
    });
    warn_of_absent_chunks();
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
      journal_.progress(values_done_ / count_of(inputs_.face()), length);
      if (journal_.wants_to_stop()) throw Interrupted();
    }
  }

  /// Decodes the chunks up to `decoded_end` and adds up `rows`, which were decoded before. Chunks go first,
  /// as they are the long tasks: strips then fill the time of the threads that have none.
  void work(std::size_t decoded_end, Range rows) {
    std::vector<std::size_t> first_chunk{0};
    for (ChunkWindow& window : windows_)
      first_chunk.push_back(first_chunk.back() + window.extend_to(decoded_end));
    const std::size_t chunks = first_chunk.back();
    const std::size_t strips = rows.empty() ? 0 : divide_up(positions_, strip_width_);
    std::atomic<std::size_t> next_chunk = 0;
    std::atomic<std::size_t> next_strip = 0;
    workers_.for_each(std::min(workers_.count(), chunks + strips), [&](std::size_t seat,
                                                                       std::size_t /*worker*/) {
      if (seat < schedule_.decoders) {
        const Bytes size = scratch_.size() / schedule_.decoders;
        for (std::size_t chunk = next_chunk++; chunk < chunks; chunk = next_chunk++) {
          const std::size_t array = std::ranges::upper_bound(first_chunk, chunk) - first_chunk.begin() - 1;
          windows_[array].decode(chunk - first_chunk[array], scratch_.bytes().subspan(seat * size, size));
        }
      }
      double* const samples = strips_.as<double>().data() + seat * (strip_bytes(inputs_) / sizeof(double));
      for (std::size_t strip = next_strip++; strip < strips; strip = next_strip++)
        add_strip({strip * strip_width_, std::min((strip + 1) * strip_width_, positions_)}, rows, samples);
    });
  }

  void add_strip(Range strip, Range rows, double* samples) {
    for (std::size_t row = rows.begin; row < rows.end; row += SampleRows::most_rows) {
      const Range batch{row, std::min(row + SampleRows::most_rows, rows.end)};
      for (std::size_t array = 0; array < windows_.size(); ++array)
        windows_[array].gather(strip, batch, samples + array * SampleRows::most_rows * strip_stride);
      accumulators_.add(strip.begin, {batch.size(), strip.size(), strip_stride, row}, samples);
    }
    if (rows.end == inputs_.length()) accumulators_.finish(strip, rows.end);
  }

  void warn_of_absent_chunks() {
    for (std::size_t array = 0; array < windows_.size(); ++array) {
      const std::size_t absent = windows_[array].absent_chunks();
      if (absent == 0) continue;
      journal_.warn(fmt::format("{} lacks {}, for which its fill value was taken",
                                inputs_.arrays[array]->name(), counted(absent, "chunk")));
    }
  }

  const Inputs& inputs_;
  const Schedule& schedule_;
  Journal& journal_;
  Workers workers_;
  Accumulators accumulators_;
  Lease codecs_;
  Buffer scratch_;
  Buffer strips_;
  std::deque<ChunkWindow> windows_;

  /// Of the tile at hand.
  std::size_t positions_ = 0;
  std::size_t strip_width_ = 0;
  std::size_t values_done_ = 0;
};

}  // namespace

void reduce(const Inputs& inputs, const Schedule& schedule, MemoryBudget& budget, ResultFile& results,
            Journal& journal) {
  Reduction(inputs, schedule, budget, journal).run(results);
}

}  // namespace sinoflow::moments
