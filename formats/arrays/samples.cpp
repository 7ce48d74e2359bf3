#include "formats/arrays/samples.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <type_traits>

namespace sinoflow::inline formats {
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

template <class Stored, class Loaded>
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

/// The float32 that has the value of these float16 bits.
float widened(std::uint16_t half) {
  const std::uint32_t sign = (half & 0x8000U) << 16U;
  const std::uint32_t magnitude = (half & 0x7FFFU) << 13U;
  if (magnitude >= 0x7C00U << 13U) return std::bit_cast<float>(sign | magnitude | 0x7F800000U);
  // Scaling moves the exponent's bias, and makes subnormal numbers normal.
  return std::bit_cast<float>(sign | magnitude) * 0x1p112F;
}

void convert_float16(const std::byte* samples, bool swapped, std::size_t count, std::byte* values) {
  for (std::size_t index = 0; index < count; ++index) {
    std::uint16_t half = 0;
    std::memcpy(&half, samples + index * sizeof half, sizeof half);
    const float value = widened(swapped ? byte_swapped(half) : half);
    std::memcpy(values + index * sizeof value, &value, sizeof value);
  }
}

auto converter_for(SampleType type) {
  if (type.kind == SampleType::Kind::real && type.size == 2) return convert_float16;
  return with_sample(type, []<class T>(T /*zero*/) {
    return convert<T, std::conditional_t<std::is_unsigned_v<T> && sizeof(T) <= 2, std::uint16_t, float>>;
  });
}

template <class Word>
void swap_words(std::span<std::byte> bytes) {
  for (Bytes at = 0; at < bytes.size(); at += sizeof(Word)) {
    Word word = 0;
    std::memcpy(&word, &bytes[at], sizeof word);
    word = byte_swapped(word);
    std::memcpy(&bytes[at], &word, sizeof word);
  }
}

}  // namespace

std::string type_name(SampleType sample) {
  if (sample.kind == SampleType::Kind::boolean) return "bool";
  if (sample.is_text()) return "text";
  constexpr std::array families{"uint", "int", "float", "bool", "complex"};  // In the order of `Kind`.
  return fmt::format("{}{}{}", sample.swapped ? "big-endian " : "",
                     families.at(static_cast<std::size_t>(sample.kind)), 8 * sample.size);
}

double number_at(const std::byte* place, SampleType sample) {
  return with_sample(sample, [place](auto number) {
    std::memcpy(&number, place, sizeof number);
    return static_cast<double>(number);
  });
}

void swap_bytes(std::span<std::byte> samples, SampleType type) {
  if (type.word() == 2) swap_words<std::uint16_t>(samples);
  if (type.word() == 4) swap_words<std::uint32_t>(samples);
  if (type.word() == 8) swap_words<std::uint64_t>(samples);
}

void fill_with(std::span<const std::byte> item, std::span<std::byte> samples) {
  std::memcpy(samples.data(), item.data(), item.size());
  for (Bytes done = item.size(); done < samples.size(); done *= 2)
    std::memcpy(&samples[done], samples.data(), std::min(done, samples.size() - done));
}

void convert_samples(const std::byte* samples, SampleType type, std::size_t count, std::byte* values) {
  if (type.needs_conversion()) {
    converter_for(type)(samples, type.swapped, count, values);
  } else {
    std::memcpy(values, samples, count * type.size);
  }
}

}  // namespace sinoflow::inline formats
