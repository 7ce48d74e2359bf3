set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

# Only the kernels gain from more, and they ask for it.
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_FLAGS_SANITIZE "-O0 -g1 -fno-omit-frame-pointer")

# nvcc has its own, in Cuda.cmake.
function(host_options)
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${ARGN}>")
endfunction()

# The compiler may not fuse a multiply and an add by itself: it would do so in a loop's vector body
# but not in its tail, and results would depend on where blocks end.
host_options(-ffp-contract=off -fno-math-errno)
# Loops that are marked for it become vector code. No part of OpenMP is linked.
host_options(-fopenmp-simd -fno-trapping-math)
# So that the engine can be linked into a shared module. Nobody replaces its functions, so they may be inlined.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
host_options(-fno-semantic-interposition)
host_options(-Wall -Wextra -Wshadow -Wnon-virtual-dtor -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  host_options(-Wno-restrict)  # False alarms on std::string's operator+.
endif()
if(CMAKE_CXX_COMPILER_ID MATCHES "Clang")
  host_options(-Wno-undefined-var-template)  # Tables of kernels are defined in other files.
endif()
if(SINOFLOW_WERROR)
  host_options(-Werror)
endif()

if(SINOFLOW_SANITIZE)
  host_options(-fsanitize=${SINOFLOW_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${SINOFLOW_SANITIZE})
  add_compile_definitions(SINOFLOW_SANITIZED)
  # These checks of each pointer are a quarter of the build's time, and AddressSanitizer finds most of what they would.
  host_options(-fno-sanitize=null,alignment,vptr,pointer-overflow)
endif()

# For code that reads bytes as other types.
function(sinoflow_check_alignment target scope)
  if(SINOFLOW_SANITIZE MATCHES "undefined")
    target_compile_options(${target} ${scope} -fsanitize=alignment)
  endif()
endfunction()

find_program(CCACHE_PROGRAM ccache)
if(CCACHE_PROGRAM AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE_PROGRAM})
endif()
