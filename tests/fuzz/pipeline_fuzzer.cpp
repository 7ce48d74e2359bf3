// A pipeline file, of the toy methods: the real ones would take minutes to compile.
#include "engine/sweep/sweep_syntax.hpp"
#include "runtime/core/error.hpp"

using namespace sinoflow;

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  try {
    engine::parse_with_sweep({data, size}, "fuzzed.yaml", Registry::global());
  } catch (const Error&) {
  }
  return 0;
}
