#pragma once

#include <cufft.h>

namespace sinoflow::inline runtime::inline cuda {

/// The functions of cuFFT that we call.
struct CufftLibrary {
  decltype(&cufftCreate) create;
  decltype(&cufftDestroy) destroy;
  decltype(&cufftSetAutoAllocation) set_auto_allocation;
  decltype(&cufftMakePlanMany64) make_plan;
  decltype(&cufftSetWorkArea) set_work_area;
  decltype(&cufftSetStream) set_stream;
  decltype(&cufftExecR2C) real_to_complex;
  decltype(&cufftExecC2R) complex_to_real;
  decltype(&cufftExecC2C) complex_to_complex;
};

/// Loads it on first use, so that the program starts where there is none. Throws Error.
const CufftLibrary& cufft_library();

}  // namespace sinoflow::inline runtime::inline cuda
