#pragma once

#include <string_view>
#include <vector>

namespace sinoflow {

enum class Isa { portable, avx2, avx512 };

std::string_view name_of(Isa isa);

/// Those that this processor has, the widest last.
std::vector<Isa> supported_isas();

/// The widest, unless `use_isa` or the environment variable SINOFLOW_ISA has chosen another.
Isa active_isa();

/// For tests and benchmarks. No method may be between `plan` and `finish`.
void use_isa(Isa isa);

/// A table of kernels is a struct of function pointers. Its *.simd.cpp file, compiled once for each
/// instruction set, ends with
///
///     template <>
///     const Table& kernels_for<Table, Isa::SINOFLOW_ISA>() { ... }
template <class Table, Isa isa>
const Table& kernels_for();

template <class Table>
const Table& kernels() {
#ifdef __x86_64__
  const Isa isa = active_isa();
  if (isa == Isa::avx512) return kernels_for<Table, Isa::avx512>();
  if (isa == Isa::avx2) return kernels_for<Table, Isa::avx2>();
#endif
  return kernels_for<Table, Isa::portable>();
}

}  // namespace sinoflow
