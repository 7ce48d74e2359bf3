#include "engine/sweep/sweep_syntax.hpp"

#include "engine/sweep/sweep.hpp"
#include "runtime/pipeline/write.hpp"
#include "tests/support/expect_error.hpp"
#include "tests/support/toy_registry.hpp"

namespace sinoflow::testing::pipeline_files {
namespace {

using namespace engine;

Pipeline parse(const std::string& text) { return parse_with_sweep(text, "p.yaml", registry()); }

std::string refusal(const std::string& text) {
  return error_of([&] { parse(text); });
}

std::string swept_values(const std::string& steps) {
  const Pipeline pipeline = parse(loader + steps);
  const auto has_it = [&](const Step& copy) { return sweep_of(copy) == sweep_of(pipeline); };
  EXPECT_EQ(std::ranges::count_if(pipeline.steps, has_it), sweep_of(pipeline)->values.size());
  return Value(sweep_of(pipeline)->values).to_yaml();
}

TEST(Sweeps, ARangeEndsBeforeItsStop) {
  EXPECT_EQ(swept_values(recon_at("!SweepRange {start: 27, stop: 39, step: 3}")), "[27, 30, 33, 36]");
  EXPECT_EQ(swept_values(recon_at("!SweepRange {start: 3, stop: -0.5, step: -1}")), "[3, 2, 1, 0]");
  EXPECT_EQ(swept_values(recon_at("!SweepRange {start: -0.3, stop: 0.3, step: 0.1}")),
            "[-0.3, -0.2, -0.1, 0.0, 0.1, 0.2]");
  EXPECT_EQ(swept_values(recon_at("!SweepRange {start: 1, stop: 1.3, step: 0.1}")), "[1.0, 1.1, 1.2]");
}

TEST(Sweeps, KeepTheirTagWhenSetChangesTheRange) {
  const std::vector<Override> finer{Override("recon.center.step=2")};
  const Pipeline pipeline = parse_with_sweep(loader + recon_at("!SweepRange {start: 1, stop: 6, step: 4}"),
                                             "p.yaml", registry(), finer);
  EXPECT_EQ(sweep_of(pipeline)->values, (Value::List{1, 3, 5}));
}

TEST(Sweeps, InJsonAreListsAndRangesInPlaceOfOneValue) {
  const auto sweep_in = [](const std::string& parameters) {
    const Pipeline pipeline = parse(R"([{"method": "standard_tomo", "module_path": "httomo.data.hdf.loaders"},
        {"method": "blur", "module_path": "lib.all", "parameters": )" +
                                    parameters + "}]");
    return has_sweep(pipeline) ? Value(sweep_of(pipeline)->values).to_yaml() : "none";
  };
  EXPECT_EQ(sweep_in(R"({"size": [3, 5]})"), "[3, 5]");
  EXPECT_EQ(sweep_in(R"({"size": {"start": 1, "stop": 6, "step": 2}})"), "[1, 3, 5]");
  EXPECT_EQ(sweep_in(R"({"weights": [3, 5]})"), "none");
  EXPECT_EQ(sweep_in(R"({"weights": [[3, 5], [1]]})"), "[[3, 5], [1]]");
}

TEST(Sweeps, AreRefusedWithTheirPlace) {
  const std::string swept = blur_with("size: &sizes !Sweep [3, 5]");
  EXPECT_THAT(refusal(loader + swept + blur_with("size: *sizes")),
              says("p.yaml:3:23: there are two sweeps", "line 2"));
  const std::vector<std::pair<std::string, std::string>> faults{
      {"size: !Sweep [3, 4]", "must be odd"},
      {"size: !Sweep []", "no values"},
      {"size: !Sweep 3", "Write !Sweep [a, b, c]"},
      {"size: !SweepRange [1, 5, 2]", "Write !Sweep [a, b, c]"},
      {"size: !SweepRange {start: 1, stop: 5}", "start, stop and step"},
      {"size: !SweepRange {start: 1, stop: 5, step: 0}", "cannot be 0"},
      {"size: !SweepRange {start: 5, stop: 1, step: 2}", "no values"},
      {"size: !SweepRange {start: 1, stop: 1002, step: 2}", "501 values, but the most is 500"},
      {"weights: [!Sweep [1, 2]]", "cannot stand here"},
      {"ncore: !Sweep [1, 2]", "no effect"}};
  for (const auto& [parameters, words] : faults)
    EXPECT_THAT(refusal(loader + blur_with(parameters)), says("p.yaml:2:", words));
}

TEST(Sweeps, AreWrittenOnceAndReadBack) {
  const Pipeline pipeline =
      parse(pipeline_to_yaml(with_sweep_as_written(parse(loader + recon_at("!Sweep [1, 2]") + blur))));
  ASSERT_EQ(pipeline.steps.size(), 3);
  EXPECT_EQ(sweep_of(pipeline)->values, (Value::List{1, 2}));
}

TEST(Sweeps, AreRefusedInTheLoader) {
  EXPECT_THAT(refusal("- {parameters: {preview: !Sweep [1]}, method: standard_tomo, module_path: "
                      "httomo.data.hdf.loaders}"),
              says("p.yaml:1:26: ", "cannot stand here"));
}

}  // namespace
}  // namespace sinoflow::testing::pipeline_files
