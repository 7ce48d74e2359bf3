# Thrust comes from the toolkit where there is one, and else from the system.
if(CMAKE_CUDA_COMPILER)
  get_filename_component(toolkit ${CMAKE_CUDA_COMPILER}/../.. ABSOLUTE)
endif()
find_path(SINOFLOW_THRUST_FOLDER thrust/version.h REQUIRED
  HINTS ${CUDAToolkit_INCLUDE_DIRS} ${toolkit}/include PATHS /usr/local/cuda/include PATH_SUFFIXES cccl)

# Only Thrust's own folders are put in view: beside them may lie the CUDA headers that ours stand in for.
set(thrust_view ${CMAKE_CURRENT_BINARY_DIR}/thrust_view)
file(MAKE_DIRECTORY ${thrust_view})
foreach(folder thrust cub cuda nv)
  file(CREATE_LINK ${SINOFLOW_THRUST_FOLDER}/${folder} ${thrust_view}/${folder} SYMBOLIC)
endforeach()

add_compile_options($<$<CONFIG:Sanitize>:-O1>)

file(GLOB sources CONFIGURE_DEPENDS card/*.cpp)
sinoflow_objects(emulator ${sources})
target_link_libraries(emulator PUBLIC sinoflow::runtime PRIVATE PkgConfig::fftw)
target_include_directories(emulator PUBLIC include)
target_include_directories(emulator SYSTEM PUBLIC ${thrust_view})
# Thrust would look for the toolkit's half floats.
target_compile_definitions(emulator PUBLIC THRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_CPP CCCL_DISABLE_FP16_SUPPORT)
# Kernels read floats as vectors, and ask nvcc to unroll.
target_compile_options(emulator PUBLIC -fno-strict-aliasing -Wno-unknown-pragmas)
sinoflow_check_alignment(emulator PUBLIC)

# A file has one language in CMake, so each *.cu is included by a *.cpp that is made here.
set(runtime_wrappers)
set(method_wrappers)
list(FILTER device_sources EXCLUDE REGEX "/(allowances|card_facts|cufft_library|marks)\\.cu$")
foreach(source IN LISTS device_sources)
  file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR} ${source})
  set(wrapper ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  file(CONFIGURE OUTPUT ${wrapper} CONTENT "#include <cuda_runtime.h>\n\n#include \"${name}\"\n")
  if(name MATCHES "^runtime/")
    list(APPEND runtime_wrappers ${wrapper})
  else()
    list(APPEND method_wrappers ${wrapper})
  endif()
endforeach()

sinoflow_objects(emulated_runtime ${runtime_wrappers})
target_link_libraries(emulated_runtime PUBLIC sinoflow::emulator)

sinoflow_objects(emulated_cuda ${method_wrappers})
target_link_libraries(emulated_cuda PUBLIC sinoflow::methods sinoflow::emulated_runtime)
# As nvcc does, so that each file names its block sizes as it likes.
set_target_properties(emulated_cuda PROPERTIES UNITY_BUILD OFF)

add_executable(sinoflow-emulated ${PROJECT_SOURCE_DIR}/cli/main.cpp)
target_link_libraries(sinoflow-emulated PRIVATE sinoflow::cli sinoflow::emulated_cuda)

# These plant faults, to prove that the emulator catches them.
file(GLOB sources CONFIGURE_DEPENDS tests/*.cpp)
add_executable(emulator_tests ${sources})
sinoflow_by_folder(emulator_tests)
target_compile_options(emulator_tests PRIVATE -O0)
target_link_libraries(emulator_tests PRIVATE sinoflow::emulated_runtime GTest::gmock_main)
gtest_discover_tests(emulator_tests DISCOVERY_MODE PRE_TEST PROPERTIES LABELS emulator TIMEOUT 300)
