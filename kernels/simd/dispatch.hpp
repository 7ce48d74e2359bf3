#pragma once

#include <string_view>
#include <vector>

namespace sinoflow::inline kernels {

enum class Isa { portable, avx2, avx512 };

std::string_view name_of(Isa isa);

/// Those that this processor has, the widest last.
std::vector<Isa> supported_isas();

/// The widest, unless `use_isa` or the environment variable SINOFLOW_ISA has chosen another.
Isa active_isa();

/// For tests and benchmarks. No method may be between `plan` and `finish`.
void use_isa(Isa isa);

// A table of kernels is a struct of function pointers. Its *.simd.cpp file, compiled once for each
// instruction set, lies in `namespace sinoflow::inline kernels::SINOFLOW_ISA` and ends with
//
//     template <>
//     constinit const Table Target::table<Table>{...};
namespace portable {
struct Target {
  template <class Table>
  static const Table table;
};
}  // namespace portable
namespace avx2 {
struct Target {
  template <class Table>
  static const Table table;
};
}  // namespace avx2
namespace avx512 {
struct Target {
  template <class Table>
  static const Table table;
};
}  // namespace avx512

/// Calls `action` with the `Target` of the active instruction set.
template <class Action>
auto with_active_isa(Action action) {
#ifdef __x86_64__
  const Isa isa = active_isa();
  if (isa == Isa::avx512) return action(avx512::Target{});
  if (isa == Isa::avx2) return action(avx2::Target{});
#endif
  return action(portable::Target{});
}

template <class Table>
const Table& active_kernels() {
  return *with_active_isa([]<class Target>(Target) { return &Target::template table<Table>; });
}

}  // namespace sinoflow::inline kernels
