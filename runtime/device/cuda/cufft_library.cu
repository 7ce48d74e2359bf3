#include <dlfcn.h>

#include <string>

#include "runtime/core/error.hpp"
#include "runtime/device/cuda/cufft_library.cuh"

namespace sinoflow::inline runtime::inline cuda {
namespace {

CufftLibrary load() {
  // Its interface is only that of our headers within one major version.
  const std::string name = "libcufft.so." + std::to_string(CUFFT_VER_MAJOR);
  void* library = dlopen(name.c_str(), RTLD_NOW);
  if (library == nullptr) library = dlopen((SINOFLOW_CUDA_LIBRARIES "/" + name).c_str(), RTLD_NOW);
  if (library == nullptr)
    throw Error(name + " cannot be loaded", "Put the CUDA toolkit's libraries on LD_LIBRARY_PATH.");

  CufftLibrary functions{};
  const auto find = [&](auto& function, const char* symbol) {
    function = reinterpret_cast<std::remove_reference_t<decltype(function)>>(dlsym(library, symbol));
    if (function == nullptr) throw Error(name + " has no function " + symbol);
  };
  find(functions.create, "cufftCreate");
  find(functions.destroy, "cufftDestroy");
  find(functions.set_auto_allocation, "cufftSetAutoAllocation");
  find(functions.make_plan, "cufftMakePlanMany64");
  find(functions.set_work_area, "cufftSetWorkArea");
  find(functions.set_stream, "cufftSetStream");
  find(functions.real_to_complex, "cufftExecR2C");
  find(functions.complex_to_real, "cufftExecC2R");
  find(functions.complex_to_complex, "cufftExecC2C");
  return functions;
}

}  // namespace

const CufftLibrary& cufft_library() {
  static const CufftLibrary library = load();
  return library;
}

}  // namespace sinoflow::inline runtime::inline cuda
