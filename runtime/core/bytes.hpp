#pragma once

#include <cstddef>

namespace sinoflow::inline runtime {

using Bytes = std::size_t;

constexpr Bytes operator""_KiB(unsigned long long count) { return count << 10U; }
constexpr Bytes operator""_MiB(unsigned long long count) { return count << 20U; }
constexpr Bytes operator""_GiB(unsigned long long count) { return count << 30U; }

constexpr std::size_t divide_up(std::size_t value, std::size_t unit) { return (value + unit - 1) / unit; }
constexpr std::size_t round_up(std::size_t value, std::size_t unit) { return divide_up(value, unit) * unit; }
constexpr std::size_t round_down(std::size_t value, std::size_t unit) { return value / unit * unit; }

inline constexpr Bytes cache_line = 64;

/// What direct I/O needs of addresses, offsets and lengths.
inline constexpr Bytes io_alignment = 4_KiB;

}  // namespace sinoflow::inline runtime
