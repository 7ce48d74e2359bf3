sinoflow_folder(methods sinoflow::runtime)
sinoflow_kernels(methods)
