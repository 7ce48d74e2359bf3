if(SINOFLOW_SANITIZE)
  return()
endif()

find_package(benchmark REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS kernels/*.cpp)
add_executable(kernel_benchmarks ${sources})
target_link_libraries(kernel_benchmarks PRIVATE sinoflow::methods sinoflow::test_support benchmark::benchmark_main)
