sinoflow_folder(cli sinoflow::engine CLI11::CLI11)
target_compile_options(cli PRIVATE $<$<CONFIG:Release>:-O1>)

add_executable(sinoflow main.cpp)
target_link_libraries(sinoflow PRIVATE sinoflow::cli sinoflow::cuda)
if(TARGET sinoflow-mpi)
  add_dependencies(sinoflow sinoflow-mpi)
endif()
