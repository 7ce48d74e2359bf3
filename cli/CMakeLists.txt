sinoflow_folder(cli sinoflow::loaders sinoflow::stores sinoflow::methods CLI11::CLI11)

add_executable(sinoflow main.cpp)
target_link_libraries(sinoflow PRIVATE sinoflow::cli sinoflow::cuda)
