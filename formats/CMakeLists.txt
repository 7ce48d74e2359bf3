sinoflow_folder(formats sinoflow::runtime HDF5::HDF5 PkgConfig::deflate TIFF::TIFF PNG::PNG JPEG::JPEG)
