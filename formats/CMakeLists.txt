sinoflow_folder(formats sinoflow::runtime HDF5::HDF5 PkgConfig::deflate PkgConfig::codecs PkgConfig::xxhash
  TIFF::TIFF PNG::PNG JPEG::JPEG)
sinoflow_check_alignment(formats PRIVATE)
