find_package(GTest REQUIRED)
pkg_check_modules(fftw REQUIRED IMPORTED_TARGET fftw3)
include(GoogleTest)

# Tests spend their time in the product, and take twice as long to compile when optimised.
add_compile_options(-O0)

add_subdirectory(support)

# One program for each folder of tests, labelled with the folder's name.
function(sinoflow_tests folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${folder}_tests ${sources})
  target_link_libraries(${folder}_tests PRIVATE sinoflow::test_support GTest::gmock_main ${ARGN})
  gtest_discover_tests(${folder}_tests DISCOVERY_MODE PRE_TEST PROPERTIES LABELS ${folder} TIMEOUT 300)
endfunction()

sinoflow_tests(runtime)
sinoflow_tests(methods sinoflow::methods PkgConfig::fftw)
sinoflow_tests(formats sinoflow::formats)
sinoflow_tests(loaders sinoflow::loaders)
sinoflow_tests(stores sinoflow::stores)
sinoflow_tests(program sinoflow::cli)
target_compile_definitions(program_tests PRIVATE SINOFLOW_PROGRAM="$<TARGET_FILE:sinoflow>")
add_dependencies(program_tests sinoflow)
