sinoflow_folder(test_support sinoflow::runtime GTest::gmock)
set_source_files_properties(temporary_folder.cpp PROPERTIES
  COMPILE_DEFINITIONS SINOFLOW_TEST_FOLDER="${CMAKE_CURRENT_BINARY_DIR}")
