# sinoflow_by_folder(TARGET) compiles the sources of each of the target's folders as one unit.
#
# Most of a small file's compile time goes on library headers, so this makes a whole build much faster.
# In return, two files of a folder cannot have the same private name. -DSINOFLOW_UNITY=OFF compiles file by file.
function(sinoflow_by_folder target)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.cpp$")
  foreach(source IN LISTS sources)
    get_filename_component(folder ${source} DIRECTORY)
    get_filename_component(group "${folder}" NAME)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP "${group}")
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${SINOFLOW_UNITY} UNITY_BUILD_MODE GROUP)
endfunction()

# sinoflow_objects(NAME source...) makes the target sinoflow::NAME.
#
# Methods register themselves, so nothing refers to their objects and an archive would drop them. Whoever
# links the target therefore gets all of its objects, and those of the folders that it depends on.
function(sinoflow_objects name)
  add_library(${name} OBJECT ${ARGN})
  add_library(sinoflow::${name} ALIAS ${name})
  sinoflow_by_folder(${name})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_sources(${name} INTERFACE $<$<NOT:$<STREQUAL:$<TARGET_PROPERTY:TYPE>,OBJECT_LIBRARY>>:$<TARGET_OBJECTS:${name}>>)
endfunction()

# sinoflow_folder(NAME [library...]) makes such a target of the sources below the current folder.
function(sinoflow_folder name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "(\\.simd|/main|/mpi_transport)\\.cpp$")
  sinoflow_objects(${name} ${sources})
  target_link_libraries(${name} PUBLIC ${ARGN})
endfunction()

# sinoflow_kernels(TARGET) compiles each *.simd.cpp below the current folder once for each instruction set.
#
# The linker keeps the first copy that it meets of an inline function, so the archives come after all
# objects, and the plainest first: code for an old processor never calls a copy built for a new one.
function(sinoflow_kernels target)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.simd.cpp)
  set(instruction_sets portable)
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    list(APPEND instruction_sets avx2 avx512)
  endif()
  set(avx2_flags -mavx2 -mfma -mbmi2)
  set(avx512_flags ${avx2_flags} -mavx512f -mavx512bw -mavx512dq -mavx512vl -mprefer-vector-width=512)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    # Or it copies structures of vectors in pieces of 16 bytes, and the load that follows stalls.
    list(APPEND avx2_flags -mmove-max=256 -mstore-max=256)
  endif()
  foreach(isa IN LISTS instruction_sets)
    add_library(${target}_${isa} STATIC ${sources})
    target_include_directories(${target}_${isa} PRIVATE ${PROJECT_SOURCE_DIR})
    target_compile_definitions(${target}_${isa} PRIVATE SINOFLOW_ISA=${isa})
    target_compile_options(${target}_${isa} PRIVATE ${${isa}_flags} $<IF:$<CONFIG:Release>,-O3,-O1>)
    target_link_libraries(${target} INTERFACE ${target}_${isa})
  endforeach()
  if(SINOFLOW_SANITIZE AND TARGET ${target}_avx512)
    # Instrumenting kernels is slow, and of no use for those that this processor cannot run.
    file(STRINGS /proc/cpuinfo has_avx512 REGEX "avx512bw" LIMIT_COUNT 1)
    if(NOT has_avx512)
      target_compile_options(${target}_avx512 PRIVATE -fno-sanitize=all)
    endif()
  endif()
endfunction()

# pointwise_methods.inc includes each *.pointwise.cpp; methods/common/pointwise.hpp says why.
file(GLOB_RECURSE pointwise_includes CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} methods/*.pointwise.cpp)
# pointwise_steps.inc lists the classes that they instantiate.
set(pointwise_steps)
foreach(source IN LISTS pointwise_includes)
  file(STRINGS ${PROJECT_SOURCE_DIR}/${source} lines REGEX "^template struct Pointwise<")
  string(REGEX MATCHALL "Pointwise<[^\\;]+>" instances "${lines}")
  list(TRANSFORM instances REPLACE "^Pointwise<(.+)>$" "\\1")
  list(APPEND pointwise_steps ${instances})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${source})
endforeach()
list(JOIN pointwise_steps ",\n" pointwise_steps)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/pointwise/pointwise_steps.inc CONTENT "${pointwise_steps}\n")
list(TRANSFORM pointwise_includes REPLACE "(.+)" "#include \"\\1\"  // NOLINT(bugprone-suspicious-include)")
list(JOIN pointwise_includes "\n" pointwise_includes)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/pointwise/pointwise_methods.inc CONTENT "${pointwise_includes}\n")
