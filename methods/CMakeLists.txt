sinoflow_folder(methods sinoflow::kernels)
sinoflow_kernels(methods)

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # Logarithms are long chains, which gain from being interleaved early.
  set_source_files_properties(phase/phase_kernels.simd.cpp PROPERTIES COMPILE_OPTIONS "-fschedule-insns;-fsched-pressure")
endif()
