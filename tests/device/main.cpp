#include <gmock/gmock.h>

#include <iostream>

#include "tests/support/device_rig.hpp"

int main(int count, char** words) {
  testing::InitGoogleMock(&count, words);
  try {
    sinoflow::testing::test_device();
  } catch (const sinoflow::Error& error) {
    constexpr int skipped = 77;
    std::cout << "No test has run: " << error.what() << "\n";
    return skipped;
  }
  return RUN_ALL_TESTS();
}
