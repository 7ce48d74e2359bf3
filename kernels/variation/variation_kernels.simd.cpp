// Both halves of an iteration write in place, and read no further than a voxel's next neighbours.
#include "kernels/lines/line_transform.hpp"
#include "kernels/variation/variation_schemes.hpp"

namespace sinoflow::inline kernels::SINOFLOW_ISA {
namespace {

constexpr std::size_t width = lanes<float>;
/// The columns and lines of a strip that stay in the cache together.
constexpr std::size_t stretch_columns = 256;
constexpr std::size_t stretch_lines = 12;

// The neighbours on a mirrored axis.
std::size_t index_behind(std::size_t index, std::size_t length) {
  return index > 0 ? index - 1 : length > 1 ? 1 : 0;
}

std::size_t index_ahead(std::size_t index, std::size_t length) {
  return index + 1 < length ? index + 1 : index_behind(index, 1);
}

// A step works on a *place* of a line: one column, or a vector of them.

struct ColumnPlace {
  using Lanes = OneLane;

  float get(const float* line) const { return line[column]; }
  void put(float* line, float value) const { line[column] = value; }
  float ahead(const float* line) const { return line[index_ahead(column, columns)]; }
  float behind(const float* line, bool mirrors) const {
    return column > 0 || mirrors ? line[index_behind(column, columns)] : 0;
  }

  std::size_t column;
  std::size_t columns;
};

enum class InLine : std::uint8_t { first, inner, last };

/// A whole vector of a line that has more.
template <InLine where>
struct VectorPlace {
  using Lanes = AllLanes;

  Floats get(const float* line) const { return load(line + column); }
  void put(float* line, Floats values) const { store(line + column, values); }

  Floats ahead(const float* line) const {
    if constexpr (where != InLine::last) return load(line + column + 1);
    return shifted_down(get(line), std::make_index_sequence<width>());
  }

  Floats behind(const float* line, bool mirrors) const {
    if constexpr (where != InLine::first) return load(line + column - 1);
    return shifted_up(load(line), broadcast(mirrors ? line[1] : 0.0F), std::make_index_sequence<width>());
  }

  template <std::size_t... lane>
  static Floats shifted_down(Floats values, std::index_sequence<lane...> /*lanes*/) {
    return __builtin_shufflevector(values, values, (lane + 1 < width ? lane + 1 : width - 2)...);
  }

  template <std::size_t... lane>
  static Floats shifted_up(Floats values, Floats first, std::index_sequence<lane...> /*lanes*/) {
    return __builtin_shufflevector(values, first, (lane == 0 ? width : lane - 1)...);
  }

  std::size_t column;
};

/// Does `step` for `part` of a line of `columns`. The part starts at a multiple of the vector.
template <class Step>
[[gnu::always_inline]] inline void for_each_place(Range part, std::size_t columns, const Step& step) {
  std::size_t x = part.begin;
  if (columns > width) {
    if (x == 0) step(VectorPlace<InLine::first>{std::exchange(x, width)});
    const std::size_t inner_end = part.end < columns ? part.end : columns - 1;
    for (; x + width <= inner_end; x += width) step(VectorPlace<InLine::inner>{x});
    if (x + width == part.end) return step(VectorPlace<InLine::last>{x});
  }
  for (; x < part.end; ++x) step(ColumnPlace{x, columns});
}

/// From a line of any field to its neighbours, in values.
struct Neighbours {
  Neighbours(std::size_t index, std::size_t length, std::size_t stride)
      : ahead(static_cast<std::ptrdiff_t>((index_ahead(index, length) - index) * stride)),
        behind(static_cast<std::ptrdiff_t>((index_behind(index, length) - index) * stride)),
        is_first(index == 0) {}

  std::ptrdiff_t ahead;
  std::ptrdiff_t behind;
  bool is_first;
};

template <class Scheme>
[[gnu::noinline, gnu::flatten]] void set_flux(const Scheme scheme, const VariationBox& shared,
                                              std::size_t slice, Range some, Range part) {
  const VariationBox box = shared;  // Stores cannot change a copy.
  const Neighbours slices(slice, box.data.slices, box.data.slice_stride);
  for (std::size_t line = some.begin; line < some.end; ++line) {
    const Neighbours lines(line, box.data.lines, box.data.line_stride);
    const std::size_t offset = slice * box.data.slice_stride + line * box.data.line_stride;
    const float* const estimate = box.estimate.data + offset;
    for_each_place(part, box.data.columns, [&]<class Place>(const Place& at) {
      const auto here = at.get(estimate);
      using Values = Axes<std::remove_const_t<decltype(here)>>;
      Values ahead{{}, at.get(estimate + lines.ahead) - here, at.ahead(estimate) - here};
      Values behind{{}, here - at.get(estimate + lines.behind), here - at.behind(estimate, true)};
      Values old{{}, at.get(box.flux.lines.data + offset), at.get(box.flux.columns.data + offset)};
      if constexpr (Scheme::couples_slices) {
        ahead.slices = at.get(estimate + slices.ahead) - here;
        behind.slices = here - at.get(estimate + slices.behind);
        old.slices = at.get(box.flux.slices.data + offset);
      }
      const Values made = scheme.template flux<typename Place::Lanes>(ahead, behind, old);
      if constexpr (Scheme::couples_slices) at.put(box.flux.slices.data + offset, made.slices);
      at.put(box.flux.lines.data + offset, made.lines);
      at.put(box.flux.columns.data + offset, made.columns);
    });
  }
}

template <class Scheme>
[[gnu::noinline, gnu::flatten]] void set_estimate(const Scheme scheme, const VariationBox& shared,
                                                  std::size_t slice, Range some, Range part) {
  const VariationBox box = shared;
  const Neighbours slices(slice, box.data.slices, box.data.slice_stride);
  for (std::size_t line = some.begin; line < some.end; ++line) {
    const Neighbours lines(line, box.data.lines, box.data.line_stride);
    const std::size_t offset = slice * box.data.slice_stride + line * box.data.line_stride;
    float* const estimate = box.estimate.data + offset;
    for_each_place(part, box.data.columns, [&]<class Place>(const Place& at) {
      using Lanes = typename Place::Lanes;
      const auto change = [&](const float* flux, const Neighbours& axis) {
        const float share = Scheme::mirrors_flux || !axis.is_first ? -1 : 0;
        return Lanes::fused(Lanes::all(share), at.get(flux + axis.behind), at.get(flux));
      };
      const float* const across = box.flux.columns.data + offset;
      auto divergence = change(box.flux.lines.data + offset, lines) +
                        (at.get(across) - at.behind(across, Scheme::mirrors_flux));
      if constexpr (Scheme::couples_slices) divergence += change(box.flux.slices.data + offset, slices);
      at.put(estimate,
             scheme.template estimate<Lanes>(at.get(estimate), at.get(box.data.data + offset), divergence));
    });
  }
}

/// Flat regions let differences decay through the subnormal numbers, on which some processors crawl.
class FlushingSubnormals {
#ifdef __x86_64__
 public:
  FlushingSubnormals() { _mm_setcsr(saved_ | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON); }
  FlushingSubnormals(const FlushingSubnormals&) = delete;
  FlushingSubnormals& operator=(const FlushingSubnormals&) = delete;
  ~FlushingSubnormals() { _mm_setcsr(saved_); }

 private:
  unsigned saved_ = _mm_getcsr();
#endif
};

void copy_finite(const ConstPlanes& from, const Planes& to) {
  for (std::size_t slice = 0; slice < from.slices; ++slice) {
    for (std::size_t line = 0; line < from.lines; ++line) {
      along_line(from.columns, [&](std::size_t x, std::size_t, auto get, auto put) {
        put(to.line(slice, line) + x, finite_or_zero<AllLanes>(get(from.line(slice, line) + x)));
      });
    }
  }
}

void start(const VariationBox& box, Range lines) {
  const std::size_t bytes = lines.size() * box.data.line_stride * sizeof(float);
  for (std::size_t slice = 0; slice < box.data.slices; ++slice) {
    __builtin_memcpy(box.estimate.line(slice, lines.begin), box.data.line(slice, lines.begin), bytes);
    for (const Planes& flux : {box.flux.slices, box.flux.lines, box.flux.columns})
      __builtin_memset(flux.line(slice, lines.begin), 0, bytes);
  }
}

Range lines_of(const VariationStrip& strip, std::size_t half, std::size_t lines) {
  if (strip.kind == VariationStrip::Kind::widening) return strip.lines.widened(half, lines);
  return {strip.lines.begin + (strip.lines.begin > 0 ? half : 0),
          strip.lines.end - (strip.lines.end < lines ? half : 0)};
}

/// Each half of an iteration follows the one before at a distance of one line, one vector and at most one
/// slice, so all but the first find their values in the cache.
template <class Scheme>
void advance_stretch(const Scheme scheme, const VariationBox& box, const VariationStrip& strip,
                     std::size_t top, Range stretch) {
  const auto [slices, lines, columns] = VoxelExtent{box.data.slices, box.data.lines, box.data.columns};
  const std::size_t halves = 2 * strip.iterations;
  // Where the flux is carried, only that of the last slice looks back. It goes with the slice before it.
  const std::size_t units = Scheme::carries_flux ? maximum<std::size_t>(slices - 1, 1) : slices;
  const auto lag = [](std::size_t half) { return Scheme::carries_flux ? half / 2 : half; };
  for (std::size_t front = 0; front < units + lag(halves - 1); ++front) {
    for (std::size_t half = 0; half < halves && lag(half) <= front; ++half) {
      const std::size_t unit = front - lag(half);

      if (unit >= units) continue;
      const Range part{stretch.begin == 0 ? 0 : stretch.begin - half * width,
                       stretch.end == columns ? columns : stretch.end - half * width};
      const Range all = lines_of(strip, half, lines);
      const auto lagging = [&](std::size_t line) {
        return minimum(maximum(line, all.begin + half) - half, all.end);
      };
      for (std::size_t slice = unit; slice < (unit + 1 == units ? slices : unit + 1); ++slice)
        (half % 2 == 0
             ? set_flux<Scheme>
             : set_estimate<Scheme>)(scheme, box, slice, {lagging(top), lagging(top + stretch_lines)}, part);
    }
  }
}

void advance(const Variation& variation, const VariationBox& box, const VariationStrip& strip) {
  static_assert(2 * VariationStrip::most_iterations * width <= stretch_columns);
  [[maybe_unused]] const FlushingSubnormals flushing;
  const std::size_t columns = box.data.columns;
  const std::size_t last_half = 2 * strip.iterations - 1;
  const std::size_t end = lines_of(strip, last_half, box.data.lines).end + last_half;
  for (std::size_t top = strip.lines.begin; top < end; top += stretch_lines) {
    for (Range stretch; stretch.end < columns;) {
      stretch = {stretch.end,
                 stretch.end + 2 * stretch_columns > columns ? columns : stretch.end + stretch_columns};
      with_scheme(variation, [&](auto scheme) { advance_stretch(scheme, box, strip, top, stretch); });
    }
  }
}

}  // namespace

template <>
constinit const VariationKernels Target::table<VariationKernels>{copy_finite, start, advance};

}  // namespace sinoflow::inline kernels::SINOFLOW_ISA
