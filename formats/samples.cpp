#include "formats/samples.hpp"

#include <array>
#include <bit>
#include <cstring>

namespace sinoflow {
namespace {

template <class Stored>
Stored byte_swapped(Stored sample) {
  if constexpr (sizeof(Stored) == 2) {
    return std::bit_cast<Stored>(__builtin_bswap16(std::bit_cast<std::uint16_t>(sample)));
  } else if constexpr (sizeof(Stored) == 4) {
    return std::bit_cast<Stored>(__builtin_bswap32(std::bit_cast<std::uint32_t>(sample)));
  } else if constexpr (sizeof(Stored) == 8) {
    return std::bit_cast<Stored>(__builtin_bswap64(std::bit_cast<std::uint64_t>(sample)));
  } else {
    return sample;
  }
}

template <class Stored, class Loaded, std::size_t count>
void convert_group(const std::byte* samples, bool swapped, std::byte* values) {
  std::array<Stored, count> stored;
  std::array<Loaded, count> loaded;
  std::memcpy(stored.data(), samples, sizeof stored);
  if (swapped) {
    for (Stored& sample : stored) sample = byte_swapped(sample);
  }
  for (std::size_t index = 0; index < count; ++index) loaded[index] = static_cast<Loaded>(stored[index]);
  std::memcpy(values, loaded.data(), sizeof loaded);
}

template <class Stored, class Loaded = float>
void convert(const std::byte* samples, bool swapped, std::size_t count, std::byte* values) {
  constexpr std::size_t group = 32;  // Loops of a fixed length are vectorised without -O3.
  std::size_t done = 0;
  for (; done + group <= count; done += group) {
    convert_group<Stored, Loaded, group>(samples + done * sizeof(Stored), swapped,
                                         values + done * sizeof(Loaded));
  }
  for (; done < count; ++done) {
    convert_group<Stored, Loaded, 1>(samples + done * sizeof(Stored), swapped,
                                     values + done * sizeof(Loaded));
  }
}

auto converter_for(SampleType type) {
  if (type.kind == SampleType::Kind::real) return type.size == 4 ? convert<float> : convert<double>;
  const bool is_signed = type.kind == SampleType::Kind::signed_integer;
  switch (type.size) {
    case 1: return is_signed ? convert<std::int8_t> : convert<std::uint8_t, std::uint16_t>;
    case 2: return is_signed ? convert<std::int16_t> : convert<std::uint16_t, std::uint16_t>;
    case 4: return is_signed ? convert<std::int32_t> : convert<std::uint32_t>;
    default: return is_signed ? convert<std::int64_t> : convert<std::uint64_t>;
  }
}

}  // namespace

void convert_samples(const std::byte* samples, SampleType type, std::size_t count, std::byte* values) {
  if (type.needs_conversion()) {
    converter_for(type)(samples, type.swapped, count, values);
  } else {
    std::memcpy(values, samples, count * type.size);
  }
}

}  // namespace sinoflow
