file(GLOB_RECURSE device_sources CONFIGURE_DEPENDS runtime/*.cu kernels/*.cu methods/*.cu)

# Whether sinoflow::cuda has any code.
set(builds_cuda OFF)
if(SINOFLOW_CUDA)
  find_program(CMAKE_CUDA_COMPILER NAMES $ENV{CUDACXX} nvcc PATHS /usr/local/cuda/bin)
  if(CMAKE_CUDA_COMPILER)
    execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --version OUTPUT_VARIABLE nvcc_banner)
    if(nvcc_banner MATCHES "release ([0-9]+)" AND CMAKE_MATCH_1 GREATER_EQUAL 12)
      set(builds_cuda ON)
    else()
      message(WARNING "${CMAKE_CUDA_COMPILER} is older than CUDA 12, so the program will have no GPU code.")
    endif()
  endif()
endif()

if(builds_cuda)
  if(NOT CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    # P100, V100, A100, H100, B200 and RTX 50, as far as the toolkit goes. Each also serves the later cards of its
    # generation, and the last one, as PTX, all newer ones.
    execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --list-gpu-code OUTPUT_VARIABLE known_cards)
    if(known_cards MATCHES "sm_60")
      set(CMAKE_CUDA_ARCHITECTURES 60-real 70-real 80-real)
    else()
      set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real)
    endif()
    if(known_cards MATCHES "sm_120")
      list(APPEND CMAKE_CUDA_ARCHITECTURES 90-real 100-real 120)
    else()
      list(APPEND CMAKE_CUDA_ARCHITECTURES 90)
    endif()
  endif()
  set(CMAKE_CUDA_RUNTIME_LIBRARY Static)
  set(CMAKE_CUDA_COMPILER_LAUNCHER ${CMAKE_CXX_COMPILER_LAUNCHER})
  enable_language(CUDA)
  find_package(CUDAToolkit REQUIRED)
  set(CMAKE_CUDA_FLAGS_RELEASE "-O2 -DNDEBUG")
endif()

# Makes sinoflow::cuda, of all *.cu files. Without a toolkit it is empty, and the program finds no device code.
function(sinoflow_cuda_code)
  if(NOT builds_cuda)
    add_library(cuda INTERFACE)
    add_library(sinoflow::cuda ALIAS cuda)
    return()
  endif()
  sinoflow_objects(cuda ${device_sources})
  target_link_libraries(cuda PUBLIC sinoflow::methods CUDA::cudart_static ${CMAKE_DL_LIBS})
  # CMake has known nvcc's flag for C++20 only since 3.25.2.
  set_target_properties(cuda PROPERTIES CUDA_STANDARD_REQUIRED OFF)
  target_compile_options(cuda PRIVATE -std=c++20 --expt-relaxed-constexpr --extended-lambda -fmad=false
    -Wno-deprecated-gpu-targets -Xptxas=-warn-spills -Xcompiler=-ffp-contract=off,-Wall,-Wextra,-Wno-missing-field-initializers
    $<$<BOOL:${SINOFLOW_WERROR}>:--Werror=all-warnings -Xptxas=--warning-as-error>)
  set_source_files_properties(runtime/device/cuda/cufft_library.cu PROPERTIES
    COMPILE_DEFINITIONS SINOFLOW_CUDA_LIBRARIES="${CUDAToolkit_LIBRARY_DIR}")
endfunction()
