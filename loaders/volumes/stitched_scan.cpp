#include "loaders/volumes/stitched_scan.hpp"

#include <algorithm>
#include <cstring>
#include <list>

#include "runtime/core/buffer.hpp"

namespace sinoflow::loaders {
namespace {

Range slices_of(const StitchedPart& part) {
  const auto first = static_cast<std::size_t>(part.z);
  return {first, first + part.shape().rows};
}

class StitchedSource : public Source {
 public:
  /// No more than `most_open` parts cover one slice.
  StitchedSource(const std::vector<StitchedPart>& parts, std::size_t most_open, MemoryBudget& budget,
                 Workers& workers)
      : parts_(parts),
        most_open_(most_open),
        budget_(budget),
        workers_(workers),
        slice_(budget, owners::io_staging,
               parts.front().volume->layout().volume.as(DType::f32).slice_bytes(Pattern::sinogram)) {}

  void read(const Block& block) override {
    for (std::size_t z = block.rows().begin; z < block.rows().end; ++z) {
      float total = 0;
      for (const StitchedPart& part : parts_) total += weight(part, z);
      bool is_first = true;
      for (const StitchedPart& part : parts_) {
        if (weight(part, z) == 0) continue;
        read_slice_as_floats(source_of(part), part.volume->layout().volume, z - slices_of(part).begin,
                             slice_.as<float>());
        add(part, weight(part, z) / total, std::exchange(is_first, false), block, z);
      }
    }
  }

 private:
  static float weight(const StitchedPart& part, std::size_t z) {
    const Range slices = slices_of(part);
    return slices.contains(z) ? static_cast<float>(std::min(z - slices.begin, slices.end - 1 - z)) + 0.5F : 0;
  }

  Source& source_of(const StitchedPart& part) {
    const auto found = std::ranges::find(open_, &part, &Open::first);
    if (found != open_.end()) {
      open_.splice(open_.begin(), open_, found);
    } else {
      if (open_.size() == most_open_) open_.pop_back();
      open_.emplace_front(&part, part.volume->open(budget_, workers_));
    }
    return *open_.front().second;
  }

  void add(const StitchedPart& part, float share, bool is_first, const Block& block, std::size_t z) const {
    const auto width = static_cast<std::ptrdiff_t>(block.columns);
    const Range lines = block.angles();
    constexpr std::size_t lines_per_task = 64;
    io::for_each(divide_up(lines.size(), lines_per_task), [&](std::size_t task) {
      const Range own = lines.piece(lines.begin + task * lines_per_task, lines_per_task);
      for (std::size_t y = own.begin; y < own.end; ++y) {
        float* const sums = block.view<float>().line(y, z);
        if (is_first) std::fill_n(sums, width, 0.0F);
        const std::size_t own_y = y - part.y;
        if (own_y >= part.shape().angles) continue;
        const float* const values = &slice_.as<float>()[own_y * block.columns];
        const std::ptrdiff_t shift = part.x;
        const float gain = part.gain;
        const float offset = part.offset;
#pragma omp simd
        for (std::ptrdiff_t x = std::max<std::ptrdiff_t>(shift, 0); x < std::min(width, width + shift); ++x)
          sums[x] += values[x - shift] == 0 ? 0 : share * (values[x - shift] * gain + offset);
      }
    });
  }

  using Open = std::pair<const StitchedPart*, std::unique_ptr<Source>>;

  const std::vector<StitchedPart>& parts_;
  std::size_t most_open_;
  MemoryBudget& budget_;
  Workers& workers_;
  Buffer slice_;
  /// The one that was last read comes first.
  std::list<Open> open_;
};

class StitchedScan : public Scan {
 public:
  explicit StitchedScan(std::vector<StitchedPart> parts) : parts_(std::move(parts)) {
    std::ranges::stable_sort(parts_, {}, &StitchedPart::z);
    Volume& volume = layout_.volume = parts_.front().volume->layout().volume.as(DType::f32);
    Staging most;
    for (const StitchedPart& part : parts_) {
      const ScanLayout& own = part.volume->layout();
      volume.shape.rows = std::max(volume.shape.rows, slices_of(part).end);
      const auto covers = [&](const StitchedPart& other) {
        return slices_of(other).contains(slices_of(part).begin);
      };
      most_open_ = std::max<std::size_t>(most_open_, std::ranges::count_if(parts_, covers));
      most = most.or_else(own.reading);
      layout_.metadata += own.metadata;
    }
    layout_.access.projection.efficient = false;
    layout_.reading = {Buffer::cost(volume.slice_bytes(Pattern::sinogram))};
    for (std::size_t count = 0; count < most_open_; ++count) layout_.reading = layout_.reading + most;
  }

  const ScanLayout& layout() const override { return layout_; }
  const std::vector<std::string>& warnings() const override { return warnings_; }

  std::unique_ptr<Source> open(MemoryBudget& budget, Workers& workers) const override {
    return std::make_unique<StitchedSource>(parts_, most_open_, budget, workers);
  }

  void average_references(Averaging averaging, std::span<float> dark, std::span<float> flats,
                          MemoryBudget& budget, Workers& workers) const override {
    parts_.front().volume->average_references(averaging, dark, flats, budget, workers);
  }

  void require_unchanged() const override {
    for (const StitchedPart& part : parts_) part.volume->require_unchanged();
  }

 private:
  std::vector<StitchedPart> parts_;
  std::size_t most_open_ = 1;
  ScanLayout layout_;
  std::vector<std::string> warnings_;
};

}  // namespace

std::unique_ptr<Scan> stitched(std::vector<StitchedPart> parts) {
  return std::make_unique<StitchedScan>(std::move(parts));
}

void read_slice_as_floats(Source& source, const Volume& volume, std::size_t slice, std::span<float> values) {
  auto* const bytes = reinterpret_cast<std::byte*>(values.data());
  source.read(Block::at(bytes, volume, Pattern::sinogram, {slice, slice + 1}));
  if (volume.dtype == DType::f32) return;
  // From the end, since the values grow where they lie.
  for (std::size_t index = values.size(); index-- > 0;) {
    std::uint16_t value = 0;
    std::memcpy(&value, bytes + index * sizeof value, sizeof value);
    values[index] = value;
  }
}

}  // namespace sinoflow::loaders
