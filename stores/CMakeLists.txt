sinoflow_folder(stores sinoflow::formats)
