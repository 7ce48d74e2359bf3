sinoflow_folder(formats sinoflow::runtime HDF5::HDF5 PkgConfig::deflate PkgConfig::codecs PkgConfig::xxhash PkgConfig::cfitsio
  TIFF::TIFF PNG::PNG JPEG::JPEG ${LZF_LIBRARY})
target_include_directories(formats SYSTEM PRIVATE ${LZF_INCLUDE_DIR})
sinoflow_check_alignment(formats PRIVATE)
