include_directories(${PROJECT_BINARY_DIR}/pointwise)
sinoflow_folder(methods sinoflow::kernels)
sinoflow_kernels(methods)
target_include_directories(methods INTERFACE ${PROJECT_BINARY_DIR}/pointwise)
