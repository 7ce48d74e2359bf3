#include "kernels/simd/logarithm.hpp"
#include "kernels/variation/variation_schemes.hpp"

namespace sinoflow::inline kernels::SINOFLOW_ISA {
namespace {

constexpr std::size_t width = lanes<float>;
/// The columns of a strip that stay in the cache together.
constexpr std::size_t stretch_columns = 256;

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

  Floats behind(const float* line, float reflection) const {
    if constexpr (where != InLine::first) return load(line + column - 1);
    return shifted_up(load(line), broadcast(reflection * line[1]), std::make_index_sequence<width>());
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
[[gnu::always_inline]] inline void along_line(const Step step, Range part, std::size_t columns) {
  std::size_t x = part.begin;
  if (columns > width) {
    if (x == 0) step(VectorPlace<InLine::first>{std::exchange(x, width)});
    const std::size_t inner_end = part.end < columns ? part.end : columns - 1;
    for (; x + width <= inner_end; x += width) step(VectorPlace<InLine::inner>{x});
    if (x + width == part.end) return step(VectorPlace<InLine::last>{x});
  }
  // No operation is fused or approximate, so a single column gets the bits that it would in a vector.
  for (; x < part.end; ++x) step(ColumnPlace{x, columns});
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

void start(const VariationBox& box, Range lines) {
  const std::size_t columns = box.data.columns;
  for (std::size_t slice = 0; slice < box.data.slices; ++slice) {
    for (std::size_t line = lines.begin; line < lines.end; ++line)
      along_line(StartStep(box, slice, line), {0, columns}, columns);
  }
}

Range lines_of(const VariationStrip& strip, std::size_t half, std::size_t lines) {
  if (strip.kind == VariationStrip::Kind::widening) return strip.lines.widened(half, lines);
  return {strip.lines.begin + (strip.lines.begin > 0 ? half : 0),
          strip.lines.end - (strip.lines.end < lines ? half : 0)};
}

/// Each half of an iteration follows the one before at a distance of one slice and one vector, so all but the
/// first find their values in the cache.
template <class Scheme>
[[gnu::flatten]] void advance_by(const Scheme scheme, const VariationBox box, const VariationStrip& strip) {
  const auto [slices, lines, columns] = VoxelExtent{box.data.slices, box.data.lines, box.data.columns};
  const std::size_t halves = 2 * strip.iterations;
  const std::size_t stretches = columns < stretch_columns ? 1 : columns / stretch_columns;
  for (std::size_t stretch = 0; stretch < stretches; ++stretch) {
    for (std::size_t front = 0; front + 1 < slices + halves; ++front) {
      for (std::size_t half = front < slices ? 0 : front + 1 - slices; half < halves && half <= front;
           ++half) {
        const Range part{stretch == 0 ? 0 : stretch * stretch_columns - half * width,
                         stretch + 1 == stretches ? columns : (stretch + 1) * stretch_columns - half * width};
        const Range some = lines_of(strip, half, lines);
        for (std::size_t line = some.begin; line < some.end; ++line) {
          if (half % 2 == 0) {
            along_line(FluxStep<Scheme>(box, front - half, line, scheme), part, columns);
          } else {
            along_line(EstimateStep<Scheme>(box, front - half, line, scheme), part, columns);
          }
        }
      }
    }
  }
}

void advance(const Variation& variation, const VariationBox& box, const VariationStrip& strip) {
  static_assert(2 * VariationStrip::most_iterations * width <= stretch_columns);
  [[maybe_unused]] const FlushingSubnormals flushing;
  with_scheme(variation, [&](auto scheme) { advance_by(scheme, box, strip); });
}

}  // namespace

template <>
constinit const VariationKernels Target::table<VariationKernels>{start, advance};

}  // namespace sinoflow::inline kernels::SINOFLOW_ISA
