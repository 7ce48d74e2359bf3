sinoflow_folder(test_support sinoflow::runtime GTest::gmock)
