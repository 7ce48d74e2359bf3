sinoflow_folder(formats sinoflow::runtime HDF5::HDF5 PkgConfig::deflate PkgConfig::codecs PkgConfig::xxhash PkgConfig::cfitsio
  TIFF::TIFF PNG::PNG JPEG::JPEG pugixml::pugixml ${LZF_LIBRARY} ${CMAKE_DL_LIBS})
# It is not linked, but loaded when an address is used.
if(SINOFLOW_CURL AND CURL_FOUND)
  cmake_path(REPLACE_FILENAME CURL_LIBRARIES libcurl.so.4 OUTPUT_VARIABLE curl_file)
  target_compile_definitions(formats PRIVATE SINOFLOW_CURL="${curl_file}")
  target_include_directories(formats SYSTEM PRIVATE ${CURL_INCLUDE_DIRS})
endif()
target_include_directories(formats SYSTEM PRIVATE ${LZF_INCLUDE_DIR})
sinoflow_check_alignment(formats PRIVATE)
