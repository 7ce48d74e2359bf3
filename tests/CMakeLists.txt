find_package(GTest REQUIRED)
pkg_check_modules(fftw REQUIRED IMPORTED_TARGET fftw3)
include(GoogleTest)

add_subdirectory(emulator)

# Tests spend their time in the product, and take twice as long to compile when optimised.
add_compile_options(-O0)

add_subdirectory(support)

# Gives CTest the tests of a program. Under a sanitizer, starting one takes longer than most of the methods'
# many tests do, so there they run in a few shards.
function(sinoflow_add_tests program label)
  if(NOT SINOFLOW_SANITIZE OR NOT label MATCHES "methods|emulated")
    gtest_discover_tests(${program} ${ARGN} DISCOVERY_MODE PRE_TEST PROPERTIES LABELS ${label} TIMEOUT 300)
    return()
  endif()
  foreach(shard RANGE 4)
    add_test(NAME ${program}.${shard} COMMAND ${program} --gtest_brief=1)
    set_tests_properties(${program}.${shard} PROPERTIES
      LABELS ${label} TIMEOUT 300 ENVIRONMENT "GTEST_TOTAL_SHARDS=5;GTEST_SHARD_INDEX=${shard}")
  endforeach()
endfunction()

# One program for each folder of tests, labelled with the folder's name.
function(sinoflow_tests folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${folder}_tests ${sources})
  target_link_libraries(${folder}_tests PRIVATE sinoflow::test_support GTest::gmock_main ${ARGN})
  sinoflow_by_folder(${folder}_tests)
  sinoflow_add_tests(${folder}_tests ${folder})
endfunction()

sinoflow_tests(runtime)
sinoflow_tests(methods sinoflow::methods PkgConfig::fftw)
sinoflow_tests(formats sinoflow::formats)
sinoflow_tests(loaders sinoflow::loaders)
sinoflow_tests(stores sinoflow::stores)
sinoflow_tests(cluster sinoflow::stores)
target_sources(cluster_tests PRIVATE runtime/toy_methods.cpp runtime/sanitizer_settings.cpp)
sinoflow_tests(engine sinoflow::engine)
sinoflow_tests(program sinoflow::cli)
target_compile_definitions(program_tests PRIVATE SINOFLOW_PROGRAM="$<TARGET_FILE:sinoflow>"
  SINOFLOW_EMULATED_PROGRAM="$<TARGET_FILE:sinoflow-emulated>")
if(TARGET sinoflow-mpi AND MPIEXEC_EXECUTABLE)
  target_compile_definitions(program_tests PRIVATE SINOFLOW_MPIRUN="${MPIEXEC_EXECUTABLE}")
endif()
add_dependencies(program_tests sinoflow sinoflow-emulated)
# Preloaded, so it runs before a sanitizer has started.
add_library(faulty_disk MODULE faulty_disk/faulty_disk.cpp)
target_compile_options(faulty_disk PRIVATE -fno-sanitize=all)
target_link_options(faulty_disk PRIVATE -fno-sanitize=all)
target_compile_definitions(program_tests PRIVATE FAULTY_DISK_LIBRARY="$<TARGET_FILE:faulty_disk>")
add_dependencies(program_tests faulty_disk)
sinoflow_tests(scheduling sinoflow::emulated_cuda)
target_sources(scheduling_tests PRIVATE cluster/thread_transport.cpp)

# The same tests twice: on the emulated device, and on a card, where they are skipped without one.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS device/*.cpp)
sinoflow_objects(device_test_cases ${sources})
target_link_libraries(device_test_cases PUBLIC sinoflow::test_support sinoflow::methods)
add_executable(emulated_device_tests)
target_link_libraries(emulated_device_tests PRIVATE sinoflow::device_test_cases sinoflow::emulated_cuda)
sinoflow_add_tests(emulated_device_tests emulated TEST_PREFIX emulated.)
# Tensor cores are slow to emulate, so only these tests run with them too.
set(with_tensor_cores "HalfPrecision.*")
if(NOT SINOFLOW_SANITIZE)
  string(APPEND with_tensor_cores ":DeviceReconstruction.Pads*:DeviceSolvers.*:DeviceFista.*")
endif()
add_test(NAME emulated.with_tensor_cores COMMAND emulated_device_tests --gtest_filter=${with_tensor_cores})
set_tests_properties(emulated.with_tensor_cores PROPERTIES LABELS emulated TIMEOUT 300 ENVIRONMENT SINOFLOW_EMULATED_SM=90)
if(builds_cuda)
  add_executable(device_tests)
  target_link_libraries(device_tests PRIVATE sinoflow::device_test_cases sinoflow::cuda)
  add_test(NAME on_a_card COMMAND device_tests)
  set_tests_properties(on_a_card PROPERTIES LABELS card SKIP_RETURN_CODE 77)
endif()

# One test for each file. scripts/test makes the environment.
function(sinoflow_pytest label)
  foreach(file IN LISTS ARGN)
    get_filename_component(name ${file} NAME_WE)
    # zarr's plugin would import all of zarr for every file.
    add_test(NAME ${label}.${name} COMMAND ${PROJECT_SOURCE_DIR}/build/venv/bin/python -B -m pytest -q -p no:cacheprovider
      -p no:zarr --basetemp ${CMAKE_CURRENT_BINARY_DIR}/${label}.${name} ${file})
    set_tests_properties(${label}.${name} PROPERTIES LABELS ${label} TIMEOUT 300
      ENVIRONMENT "SINOFLOW=$<TARGET_FILE:sinoflow>;PYTHONPATH=${PROJECT_BINARY_DIR}/python/package")
  endforeach()
endfunction()

file(GLOB interop_tests CONFIGURE_DEPENDS interop/test_*.py)
if(SINOFLOW_SANITIZE)
  # These test other things than the program's code, or repeat what the rest do.
  list(FILTER interop_tests EXCLUDE REGEX "test_(page_in_browser|install|layout_check|manual|benchmark)")
endif()
sinoflow_pytest(interop ${interop_tests})

if(SINOFLOW_PYTHON)
  file(GLOB python_tests CONFIGURE_DEPENDS python/test_*.py)
  sinoflow_pytest(python ${python_tests})
endif()
