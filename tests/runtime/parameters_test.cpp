#include "runtime/method/parameters.hpp"

#include <cmath>

#include "tests/support/expect_error.hpp"

namespace sinoflow::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class Declared : public ::testing::Test {
 protected:
  Declared() {
    parameters.add("size", size, "").at_least(1).at_most(9);
    parameters.add("radius", radius, "").above(0);
    parameters.add("window", window, "").one_of({"shepp", "hann"});
    parameters.add("pad", pad, "");
    parameters.add("axis", axis, "");
    parameters.add_without_effect("ncore", "");
    parameters.refuse("bits", "Use rescale_to_int.");
  }

  std::string refusal(const std::string& name, const Value& value) {
    return error_of([&] { parameters.assign(name, value); });
  }

  std::size_t size = 3;
  std::optional<double> radius = 0.95;
  std::string window = "shepp";
  std::vector<std::size_t> pad;
  AxisChoice axis;
  Parameters parameters;
};

TEST_F(Declared, TakeTheirDefaultsFromTheMembers) {
  EXPECT_EQ(parameters.at("radius").fallback, Value(0.95));
  EXPECT_EQ(parameters.at("axis").fallback, Value("auto"));
}

TEST_F(Declared, StoreWhatIsAllowed) {
  parameters.assign("size", 9.0);
  parameters.assign("radius", 2);
  parameters.assign("pad", Value::List{4, 0});
  parameters.assign("ncore", "anything");
  EXPECT_EQ(size, 9);
  EXPECT_EQ(radius, 2.0);
  EXPECT_THAT(pad, ElementsAre(4, 0));
  parameters.assign("radius", Value());
  EXPECT_EQ(radius, std::nullopt);
  EXPECT_EQ(axis.resolve(Pattern::sinogram), 1);
  parameters.assign("axis", 2);
  EXPECT_EQ(axis.resolve(Pattern::sinogram), 2);
}

TEST_F(Declared, RefuseTheRestAndSayWhatWouldDo) {
  EXPECT_EQ(refusal("size", 2.5), "'size' is 2.5, but must be an integer, at least 1, at most 9");
  EXPECT_THAT(refusal("size", 10), HasSubstr("at most 9"));
  EXPECT_THAT(refusal("size", true), HasSubstr("is true"));
  EXPECT_THAT(refusal("radius", 0), HasSubstr("above 0"));
  EXPECT_THAT(refusal("radius", NAN), HasSubstr("is .nan"));
  EXPECT_THAT(refusal("radius", "0,5"), HasSubstr("decimal point"));
  EXPECT_THAT(refusal("window", "Han"), HasSubstr("Did you mean 'hann'?"));
  EXPECT_THAT(refusal("pad", Value::List{1, -1}), HasSubstr("is [1, -1]"));
  EXPECT_THAT(refusal("axis", 3), HasSubstr("0, 1, 2 or auto"));
  EXPECT_THAT(refusal("axis", "1"), HasSubstr("without quotes"));
  EXPECT_THAT(refusal("bits", 8), HasSubstr("Use rescale_to_int."));
  EXPECT_EQ(refusal("raduis", 1), "'raduis' is not one of its parameters");
  EXPECT_EQ(size, 3);
}

}  // namespace
}  // namespace sinoflow::testing
