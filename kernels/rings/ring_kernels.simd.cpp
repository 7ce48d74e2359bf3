#include "kernels/rings/ring_kernels.hpp"

#include "kernels/simd/order_keys.hpp"

namespace sinoflow::inline kernels::SINOFLOW_ISA {
namespace {

constexpr std::size_t width = lanes<float>;

/// In each lane of `size` sorted keys, puts `incoming` in place of `outgoing`. The largest key follows them.
/// It has no branches, and unlike a network it serves windows of any length.
inline void replace_key(Ints* sorted, std::size_t size, Ints outgoing, Ints incoming) {
  Ints key = sorted[0];
  Ints carried = incoming;
#pragma GCC unroll 4
  for (std::size_t rank = 0; rank < size; ++rank) {
    const Ints next = sorted[rank + 1];
    const Ints remaining = key < outgoing ? key : next;
    sorted[rank] = minimum(carried, remaining);
    carried = maximum(incoming, remaining);
    key = next;
  }
}

void subtract_median(const PackedValues* values, std::size_t count, std::size_t half, float limit,
                     PackedValues* differences, PackedValues* window) {
  const std::size_t size = 2 * half + 1;
  const Ints largest = broadcast(INT32_MAX);
  const PackedValues* const first = values - half;
  auto* const sorted = reinterpret_cast<Ints*>(window);
  for (std::size_t line = 0; line < pack_lines; line += width) {
    const auto key = [&](std::size_t index) { return to_keys(load(first[index].of_line + line)); };
    for (std::size_t rank = 0; rank <= size; ++rank) sorted[rank] = largest;
    for (std::size_t index = 0; index + 1 < size; ++index)
      replace_key(sorted, index + 1, largest, key(index));
    for (std::size_t index = 0; index < count; ++index) {
      replace_key(sorted, size, index == 0 ? largest : key(index - 1), key(index + size - 1));
      const Floats difference = load(values[index].of_line + line) - from_keys(sorted[half]);
      store(differences[index].of_line + line, magnitude(difference) <= limit ? difference : Floats{});
    }
  }
}

void mean_where_present(const PackedValues* values, std::size_t count, std::size_t half, Extension extension,
                        PackedValues* means) {
  const auto reach = static_cast<std::ptrdiff_t>(half);
  const double share = 1 / static_cast<double>(2 * half + 1);
  double sums[pack_lines] = {};
  const auto add = [&](std::ptrdiff_t place, double sign) {
    const std::optional<std::size_t> index = extended_index(place, count, extension);
    if (!index) return;
    for (std::size_t line = 0; line < pack_lines; ++line) sums[line] += sign * values[*index].of_line[line];
  };
  for (std::ptrdiff_t place = -reach; place < reach; ++place) add(place, 1);
  for (std::ptrdiff_t place = 0; place < static_cast<std::ptrdiff_t>(count); ++place) {
    add(place + reach, 1);
    float* const mean = means[place].of_line;
    for (std::size_t line = 0; line < pack_lines; ++line) mean[line] = static_cast<float>(sums[line] * share);
    for (std::size_t line = 0; place > 0 && line < pack_lines; line += width) {
      store(mean + line, load(values[place].of_line + line) == 0 ? Floats{} : load(mean + line));
    }
    add(place - reach, -1);
  }
}

}  // namespace

template <>
constinit const RingKernels Target::table<RingKernels>{subtract_median, mean_where_present};

}  // namespace sinoflow::inline kernels::SINOFLOW_ISA
