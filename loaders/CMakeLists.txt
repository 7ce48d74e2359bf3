sinoflow_folder(loaders sinoflow::formats)
