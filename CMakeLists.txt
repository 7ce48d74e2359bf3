cmake_minimum_required(VERSION 3.22)
project(sinoflow VERSION 0.1.0 LANGUAGES C CXX)

option(SINOFLOW_TESTS "Build the tests and benchmarks" OFF)
option(SINOFLOW_WERROR "Treat warnings as errors" OFF)
set(SINOFLOW_SANITIZE "" CACHE STRING "Sanitizers to build with, as for -fsanitize=")

include(cmake/Compiler.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Folders.cmake)

add_subdirectory(runtime)
add_subdirectory(methods)
add_subdirectory(formats)
add_subdirectory(loaders)
add_subdirectory(stores)
add_subdirectory(cli)

if(SINOFLOW_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(benchmarks)
endif()
