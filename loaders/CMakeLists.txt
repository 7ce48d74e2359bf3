sinoflow_folder(loaders sinoflow::formats)
sinoflow_check_alignment(loaders PRIVATE)
