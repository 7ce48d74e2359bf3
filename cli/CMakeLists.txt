sinoflow_folder(cli sinoflow::loaders sinoflow::stores sinoflow::methods CLI11::CLI11)
# It only wires the parts together, and is a third of the build's time.
target_compile_options(cli PRIVATE $<$<CONFIG:Release>:-O1>)

set(entries)
foreach(name standard phase full-turn iterative fast)
  set(file ${PROJECT_SOURCE_DIR}/pipelines/${name}.yaml)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(READ ${file} text)
  string(APPEND entries "{\"${name}\", R\"yaml(${text})yaml\"},\n")
endforeach()
configure_file(built_in_pipelines.cpp.in built_in_pipelines.cpp @ONLY)
target_sources(cli PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/built_in_pipelines.cpp)

add_executable(sinoflow main.cpp)
target_link_libraries(sinoflow PRIVATE sinoflow::cli sinoflow::cuda)
if(TARGET sinoflow-mpi)
  add_dependencies(sinoflow sinoflow-mpi)
endif()
