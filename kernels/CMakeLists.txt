sinoflow_folder(kernels sinoflow::runtime)
sinoflow_kernels(kernels)

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # Butterflies and logarithms are long chains. Interleaving them early makes the FFT a tenth faster.
  set_source_files_properties(fft/lane_fft.simd.cpp phase/phase_kernels.simd.cpp
    PROPERTIES COMPILE_OPTIONS "-fschedule-insns;-fsched-pressure")
endif()
