#include "formats/codecs/delta.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <type_traits>

#include "formats/arrays/samples.hpp"
#include "runtime/core/error.hpp"

namespace sinoflow {
namespace {

template <class Number, class Difference>
void running_sum(std::span<const std::byte> input, bool is_swapped, std::byte* output) {
  // As NumPy's cumsum: integers wrap round, and floats are summed in a type that holds both.
  constexpr bool fits_float =
      sizeof(Number) == 4 && (sizeof(Difference) <= 2 || std::is_same_v<Difference, float>);
  using Sum = std::conditional_t<std::is_integral_v<Number>, std::uint64_t,
                                 std::conditional_t<fits_float, float, double>>;
  auto sum = static_cast<Sum>(-0.0);  // Only this zero leaves the first value's sign.
  for (Bytes at = 0; at < input.size(); at += sizeof(Difference), output += sizeof(Number)) {
    std::array<std::byte, sizeof(Difference)> bytes{};
    std::memcpy(bytes.data(), &input[at], bytes.size());
    if (is_swapped) std::ranges::reverse(bytes);
    sum += static_cast<Sum>(std::bit_cast<Difference>(bytes));
    const auto value = static_cast<Number>(sum);
    std::memcpy(output, &value, sizeof value);
  }
}

}  // namespace

Bytes undo_delta(SampleType values, SampleType differences, std::span<const std::byte> input,
                 std::span<std::byte> output) {
  if (input.size() % differences.size != 0) throw Error("it is not a whole number of differences");
  const Bytes size = input.size() / differences.size * values.size;
  if (size > output.size()) throw Error("it is longer than its shape allows");
  with_sample(values, [&]<class Number>(Number /*zero*/) {
    with_sample(differences, [&]<class Difference>(Difference /*zero*/) {
      running_sum<Number, Difference>(input, differences.swapped, output.data());
    });
  });
  if (values.swapped) swap_bytes(output.first(size), values);
  return size;
}

}  // namespace sinoflow
