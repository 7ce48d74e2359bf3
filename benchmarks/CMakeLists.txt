if(SINOFLOW_SANITIZE)
  return()
endif()

find_package(benchmark REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS kernels/*.cpp)
add_executable(kernel_benchmarks ${sources})
target_link_libraries(kernel_benchmarks PRIVATE sinoflow::methods sinoflow::test_support benchmark::benchmark_main)

# The same benchmarks twice: for a card, and for the emulated device, where they only show that they run.
file(GLOB sources CONFIGURE_DEPENDS device/*.cpp)
sinoflow_objects(device_benchmark_cases ${sources})
target_link_libraries(device_benchmark_cases PUBLIC sinoflow::methods sinoflow::test_support benchmark::benchmark)
add_executable(emulated_device_benchmarks)
target_link_libraries(emulated_device_benchmarks PRIVATE sinoflow::device_benchmark_cases sinoflow::emulated_cuda)
if(builds_cuda)
  add_executable(device_benchmarks)
  target_link_libraries(device_benchmarks PRIVATE sinoflow::device_benchmark_cases sinoflow::cuda)
endif()
