#include "kernels/simd/dispatch.hpp"

#include <fmt/format.h>

#include <cstdlib>

#include "runtime/core/error.hpp"
#include "runtime/core/wording.hpp"

namespace sinoflow::inline kernels {
namespace {

Isa initial_isa() {
  const char* const wanted = std::getenv("SINOFLOW_ISA");
  if (wanted == nullptr || *wanted == '\0') return supported_isas().back();
  std::vector<std::string> names;
  for (const Isa isa : supported_isas()) {
    if (name_of(isa) == wanted) return isa;
    names.emplace_back(name_of(isa));
  }
  throw Error(fmt::format("SINOFLOW_ISA is '{}', which this processor does not have", wanted),
              fmt::format("Unset it, or use {}.", listed(names, "or")));
}

Isa& chosen_isa() {
  static Isa isa = initial_isa();
  return isa;
}

}  // namespace

std::string_view name_of(Isa isa) {
  switch (isa) {
    case Isa::avx512: return "avx512";
    case Isa::avx2: return "avx2";
    default: return "portable";
  }
}

std::vector<Isa> supported_isas() {
  std::vector<Isa> isas{Isa::portable};
#ifdef __x86_64__
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") || !__builtin_cpu_supports("bmi2")) {
    return isas;
  }
  isas.push_back(Isa::avx2);
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl")) {
    isas.push_back(Isa::avx512);
  }
#endif
  return isas;
}

Isa active_isa() { return chosen_isa(); }

void use_isa(Isa isa) { chosen_isa() = isa; }

}  // namespace sinoflow::inline kernels
