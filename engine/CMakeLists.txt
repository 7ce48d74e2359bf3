sinoflow_folder(engine sinoflow::loaders sinoflow::stores sinoflow::methods)
# It only wires the parts together, and would be a third of the build's time.
target_compile_options(engine PRIVATE $<$<CONFIG:Release>:-O1>)

set(entries)
foreach(name standard phase full-turn iterative fast)
  set(file ${PROJECT_SOURCE_DIR}/pipelines/${name}.yaml)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(READ ${file} text)
  string(APPEND entries "{\"${name}\", R\"yaml(${text})yaml\"},\n")
endforeach()
configure_file(job/built_in_pipelines.cpp.in built_in_pipelines.cpp @ONLY)
target_sources(engine PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/built_in_pipelines.cpp)
