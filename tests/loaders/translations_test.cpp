#include "tests/loaders/loading.hpp"

namespace sinoflow::testing {
namespace {

class Translations : public ::testing::Test {
 protected:
  void SetUp() override {
    TestFile(path)
        .scan({2, 1, 0, 0, 1, 3, 0, 0}, counts({8, 4, 6}))
        .list("/entry/sample/x_translation", {99, 99, -1, 2, 99, 99, 0, 4})
        .attribute("/entry/sample/x_translation", "units", "pixels");
  }

  Acquisition loaded(const std::string& yaml, std::optional<Range> frames = std::nullopt) const {
    return loaders::open_scan(path, parameters(yaml), frames)->layout().volume.acquisition;
  }

  TemporaryFolder folder;
  std::filesystem::path path = folder / "scan.nxs";
};

TEST_F(Translations, GiveAShiftForEachLoadedProjection) {
  EXPECT_THAT(loaded("preview: {detector_x: {start: 2, stop: 5}}").shifts,
              ::testing::Pointee(::testing::ElementsAre(-1, 2, 0, 4)));
  EXPECT_THAT(loaded("{}", Range{3, 8}).shifts, ::testing::Pointee(::testing::ElementsAre(2, 0, 4)));
}

TEST_F(Translations, CanBeIgnored) { EXPECT_EQ(loaded("ignore_recorded: [translations]").shifts, nullptr); }

}  // namespace
}  // namespace sinoflow::testing
