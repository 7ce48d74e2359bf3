#include "runtime/core/version.hpp"
#include "runtime/method/exporter.hpp"
#include "runtime/pipeline/read.hpp"
#include "runtime/pipeline/saving.hpp"
#include "runtime/pipeline/write.hpp"
#include "tests/support/expect_error.hpp"

namespace sinoflow::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;

struct Plain : Method {
  Needs plan(const Volume& input) override { return {.output = input}; }
};

struct Blur : Plain {
  std::size_t size = 3;
  std::vector<double> weights{1, 2};

  void declare(Parameters& parameters) override {
    parameters.add("size", size, "The width.").in("pixels").at_least(1);
    parameters.add("weights", weights, "The weights.");
    parameters.add_without_effect("ncore", "Threads are set elsewhere.");
    parameters.refuse("bits", "Use rescale.");
  }
  void check() const override {
    if (size % 2 == 0) throw ParameterError("size", "must be odd");
  }
};

struct Recon : Plain {
  std::optional<double> center;
  std::string algorithm;

  void declare(Parameters& parameters) override {
    parameters.add("center", center, "The axis.").referable(Reference{"centering", "centre_of_rotation"});
    parameters.add("algorithm", algorithm, "The algorithm.").one_of({"fast", "slow"}).required("fast");
  }
};

struct Rescale : Plain {
  std::optional<std::vector<double>> range;

  void declare(Parameters& parameters) override {
    parameters.add("range", range, "The range.")
        .referable(Reference{"statistics", "glob_stats"})
        .computed_when_null({"lib.all", "stats", "glob_stats"});
  }
};

struct Images : Exporter {
  Needs plan(const Volume& input) override { return {.output = input}; }
  Export describe() const override { return {}; }
  void lay_out(const Draft& /*draft*/) const override {}
  void visit_files(const std::filesystem::path& /*root*/, Range /*slices*/,
                   PathVisitor /*visit*/) const override {}
  std::unique_ptr<Sink> open(const Draft& /*draft*/, MemoryBudget& /*budget*/,
                             Workers& /*workers*/) const override {
    return nullptr;
  }
};

template <class T>
std::unique_ptr<Method> make() {
  return std::make_unique<T>();
}

const Registry& registry() {
  static const Registry methods = [] {
    Registry all;
    all.add({{.names = {{"lib.all", "blur"}, {"old.filters", "blur"}}, .summary = "Blur."}, make<Blur>});
    all.add(
        {{.names = {{"lib.all", "find"}}, .side_outputs = {{"cor", 1.5}, {"side", "left"}}}, make<Plain>});
    all.add({{.names = {{"lib.all", "recon"}}, .is_reconstruction = true, .file_name_parameter = "algorithm"},
             make<Recon>});
    all.add({{.names = {{"lib.all", "stats"}}, .side_outputs = {{"glob_stats", Value::List{0, 1}}}},
             make<Plain>});
    all.add({{.names = {{"lib.all", "rescale"}}}, make<Rescale>});
    all.add({{.names = {{"lib.all", "images"}}}, make<Images>});
    return all;
  }();
  return methods;
}

const std::string loader = "- {method: standard_tomo, module_path: httomo.data.hdf.loaders}\n";

/// One line. What `rest` holds starts at column 4, where messages will point.
std::string step(const std::string& method, const std::string& rest = {}) {
  return "- {" + (rest.empty() ? rest : rest + ", ") + "method: " + method + ", module_path: lib.all}\n";
}

const std::string blur = step("blur");
const std::string centering =
    step("find", "id: centering, side_outputs: {cor: centre_of_rotation, side: side}");
const std::string recon = step("recon", "parameters: {algorithm: fast}");

std::string recon_at(const std::string& center) {
  return step("recon", "parameters: {center: " + center + ", algorithm: fast}");
}

std::string recon_at_text(const std::string& center) { return recon_at("'" + center + "'"); }

std::string blur_with(const std::string& parameters) {
  return step("blur", "parameters: {" + parameters + "}");
}

Pipeline parse(const std::string& text) { return parse_pipeline(text, "p.yaml", registry()); }

std::string refusal(const std::string& text) {
  return error_of([&] { parse(text); });
}

auto says(const std::string& start, const std::string& hint) {
  return AllOf(StartsWith(start), HasSubstr(hint));
}

/// "step:side_output" for each linked argument.
std::vector<std::string> links_of(const Step& linked) {
  std::vector<std::string> links;
  for (const Argument& argument : linked.arguments) {
    if (argument.link)
      links.push_back(std::to_string(argument.link->step) + ":" + argument.link->side_output);
  }
  return links;
}

std::vector<std::string> saved_by(const Pipeline& pipeline) {
  std::vector<std::string> names;
  for (const Step& saved : pipeline.steps) {
    if (saved.saved_as) names.push_back(*saved.saved_as);
  }
  return names;
}

TEST(PipelineFile, PassesTheLoadersParametersOnWithTheirPlaces) {
  const Pipeline bare = parse(loader);
  EXPECT_EQ(bare.loader, Value(Value::Map()));
  EXPECT_EQ(bare.loader.where.line, 1);
  const Pipeline pipeline = parse(
      "- method: standard_tomo\n  module_path: httomo.data.hdf.loaders\n  parameters:\n    anything: 5\n");
  EXPECT_EQ(pipeline.loader.find("anything")->where.prefix(), "p.yaml:4:15: ");
}

TEST(PipelineFile, NeedsOneLoaderInFront) {
  EXPECT_THAT(refusal("# nothing\n"), says("p.yaml:1:1: the pipeline is empty", "standard_tomo"));
  EXPECT_THAT(refusal(blur + loader),
              says("p.yaml:1:12: the first step must be the loader", "standard_tomo"));
  EXPECT_THAT(refusal(loader + loader), says("p.yaml:2:12: ", "only one"));
  EXPECT_THAT(refusal(step("standard_tomo")), HasSubstr("httomo.data.hdf.loaders"));
}

TEST(PipelineFile, RefusesStepsOfAnotherForm) {
  EXPECT_THAT(refusal("- httomo.data.hdf.loaders:\n    standard_tomo: {name: tomo}\n"),
              says("p.yaml:1:3: ", "2023"));
  EXPECT_THAT(refusal("method: standard_tomo\n"), says("p.yaml:1:1: ", "list of steps"));
  EXPECT_THAT(refusal(loader + "- blur\n"), says("p.yaml:2:3: ", "- method: NAME"));
  EXPECT_THAT(refusal(loader + "- method: blur\n"), says("p.yaml:2:3: ", "no 'module_path'"));
  EXPECT_THAT(refusal(loader + step("blur", "paramters: {}")),
              says("p.yaml:2:4: ", "Did you mean 'parameters'?"));
  EXPECT_THAT(refusal(loader + step("blur", "parameters: [size]")), says("p.yaml:2:16: ", "a map"));
  EXPECT_THAT(refusal(loader + step("blur", "save_result: 'yes'")), says("p.yaml:2:17: ", "true or false"));
}

TEST(PipelineFile, SuggestsWhatWasMeant) {
  EXPECT_THAT(refusal(loader + step("rescael")), says("p.yaml:2:12: ", "Did you mean 'rescale'?"));
  EXPECT_THAT(refusal(loader + "- {method: blur, module_path: lib}"),
              says("p.yaml:2:31: ", "lib.all or old.filters"));
  EXPECT_THAT(refusal(loader + "- {method: recno, module_path: lib}"), HasSubstr("'recon', of lib.all"));
  EXPECT_THAT(refusal(loader + step("save_intermediate_data")), HasSubstr("save_result: true"));
  EXPECT_EQ(refusal(loader + blur_with("sise: 3")),
            "p.yaml:2:17: blur has no parameter 'sise'\n  Did you mean 'size'?");
  EXPECT_THAT(refusal(loader + blur_with("save_result: true")), HasSubstr("key of the step"));
  EXPECT_THAT(refusal(loader + step("find", "side_outputs: {core: c}")), says("p.yaml:2:19: ", "'cor'?"));
}

TEST(PipelineFile, ChecksValuesWhereTheyStand) {
  EXPECT_THAT(refusal(loader + blur_with("size: wide")), says("p.yaml:2:23: blur: 'size'", "integer"));
  EXPECT_THAT(refusal(loader + blur_with("size: 4")), says("p.yaml:2:23: ", "must be odd"));
  EXPECT_THAT(refusal(loader + blur_with("bits: 8")), HasSubstr("Use rescale."));
  EXPECT_THAT(refusal(loader + step("recon")), says("p.yaml:2:3: ", "'algorithm: fast'"));
  EXPECT_THAT(refusal(loader + blur_with("weights: [1, REQUIRED]")),
              StartsWith("p.yaml:2:30: blur: 'weights' is still REQUIRED"));
  EXPECT_THAT(
      refusal(
          "- {method: standard_tomo, module_path: httomo.data.hdf.loaders, parameters: {a: {b: REQUIRED}}}"),
      HasSubstr("'b' is still REQUIRED"));
}

TEST(PipelineFile, IdsAreNamesThatDiffer) {
  EXPECT_THAT(refusal(loader + step("blur", "id: ../up")), says("p.yaml:2:8: ", "letters, digits"));
  EXPECT_THAT(refusal(loader + step("blur", "id: task_2") + blur), says("p.yaml:3:3: ", "line 2"));
}

std::string swept_values(const std::string& steps) {
  const Pipeline pipeline = parse(loader + steps);
  EXPECT_EQ(std::ranges::count(pipeline.steps, pipeline.sweep, &Step::sweep), pipeline.sweep->values.size());
  return Value(pipeline.sweep->values).to_yaml();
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
  const Pipeline pipeline = parse_pipeline(loader + recon_at("!SweepRange {start: 1, stop: 6, step: 4}"),
                                           "p.yaml", registry(), finer);
  EXPECT_EQ(pipeline.sweep->values, (Value::List{1, 3, 5}));
}

TEST(Sweeps, InJsonAreListsAndRangesInPlaceOfOneValue) {
  const auto sweep_in = [](const std::string& parameters) {
    const Pipeline pipeline = parse(R"([{"method": "standard_tomo", "module_path": "httomo.data.hdf.loaders"},
        {"method": "blur", "module_path": "lib.all", "parameters": )" +
                                    parameters + "}]");
    return pipeline.sweep ? Value(pipeline.sweep->values).to_yaml() : "none";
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
  const Pipeline pipeline = parse(pipeline_to_yaml(parse(loader + recon_at("!Sweep [1, 2]") + blur)));
  ASSERT_EQ(pipeline.steps.size(), 3);
  EXPECT_EQ(pipeline.sweep->values, (Value::List{1, 2}));
}

TEST(References, LinkToEarlierStepsByTheirPublishedNames) {
  const Pipeline pipeline = parse(loader + blur + step("find", "side_outputs: {cor: axis}") +
                                  recon_at_text("${{task_2.side_outputs.axis}}"));
  EXPECT_THAT(links_of(pipeline.steps[2]), ElementsAre("1:cor"));
  EXPECT_THAT(pipeline.warnings, IsEmpty());
}

TEST(References, AreRefusedWhereTheyCannotWork) {
  const std::string right = "${{centering.side_outputs.centre_of_rotation}}";
  const std::string start = loader + centering;
  EXPECT_THAT(refusal(loader + recon_at_text(right) + centering), says("p.yaml:2:25: ", "earlier step"));
  EXPECT_THAT(refusal(loader + recon_at_text(right)), HasSubstr("no step has that id"));
  EXPECT_THAT(refusal(start + recon_at_text("${{centering.side_outputs.cor}}")),
              says("p.yaml:3:25: ", right));
  EXPECT_THAT(refusal(start + recon_at_text("${{centering.side_outputs.side}}")),
              HasSubstr("must be a number"));
  EXPECT_THAT(refusal(start + recon_at_text(right + " + 1")), HasSubstr("no spaces or arithmetic"));
  EXPECT_THAT(refusal(loader + step("find", "id: centering") + recon_at_text(right)),
              HasSubstr("{cor: centre_of_rotation}"));
  EXPECT_THAT(refusal(start + blur_with("size: '" + right + "'")), HasSubstr("cannot be a reference"));
  EXPECT_THAT(refusal(start + blur_with("weights: ['" + right + "']")), HasSubstr("cannot hold"));
}

TEST(References, AnOmittedParameterTakesTheUsualOneIfItExists) {
  EXPECT_THAT(links_of(parse(loader + centering + recon).steps[1]), ElementsAre("0:cor"));
  EXPECT_THAT(links_of(parse(loader + recon).steps[0]), IsEmpty());
  EXPECT_THAT(links_of(parse(loader + centering + recon_at("~")).steps[1]), IsEmpty());
  EXPECT_THAT(refusal(loader + blur + step("find", "side_outputs: {cor: axis}") + recon),
              HasSubstr("'center' is left out, so it would be null, not ${{task_2.side_outputs.axis}}"));
}

TEST(References, AProviderFillsANullWithoutCountingAsATask) {
  const Pipeline pipeline = parse(loader + step("rescale") + step("rescale", "parameters: {range: null}") +
                                  step("rescale", "parameters: {range: [0, 1]}"));
  ASSERT_EQ(pipeline.steps.size(), 5);
  EXPECT_TRUE(pipeline.steps[0].implicit && pipeline.steps[2].implicit);
  EXPECT_THAT(links_of(pipeline.steps[1]), ElementsAre("0:glob_stats"));
  EXPECT_THAT(links_of(pipeline.steps[3]), ElementsAre("2:glob_stats"));
  EXPECT_EQ(pipeline.steps[4].id, "task_3");
  const std::string statistics = step("stats", "id: statistics, side_outputs: {glob_stats: glob_stats}");
  EXPECT_EQ(parse(loader + statistics + step("rescale")).steps.size(), 2);
}

TEST(Saving, ReconstructionsAreSavedUnlessToldOtherwise) {
  const Pipeline pipeline = parse(loader + step("blur", "id: soft, save_result: yes") + blur + recon +
                                  step("recon", "parameters: {algorithm: slow}, save_result: no"));
  EXPECT_THAT(saved_by(pipeline), ElementsAre("soft-lib-blur.h5", "task_3-lib-recon-fast.h5"));
}

TEST(Saving, HasNoEffectOnCentreFindersAndExporters) {
  const Pipeline pipeline =
      parse(loader + step("find", "save_result: true") + step("images", "save_result: true"));
  EXPECT_THAT(saved_by(pipeline), IsEmpty());
  EXPECT_THAT(pipeline.warnings, ElementsAre(HasSubstr("no effect on find"), HasSubstr("find comes first"),
                                             HasSubstr("no effect on images")));
}

TEST(Saving, FlagsAddAndRenameResults) {
  Pipeline pipeline = parse(loader + blur + centering + recon + step("rescale") + step("images"));
  apply_save_flags(pipeline, true, "sample_7");
  EXPECT_THAT(saved_by(pipeline), ElementsAre("task_1-lib-blur.h5", "sample_7.h5", "task_4-lib-rescale.h5"));
  for (const char* stem : {"", "../up", "/top", "task_1-lib-blur"}) {
    EXPECT_THAT(error_of([&] { apply_save_flags(pipeline, true, stem); }),
                StartsWith("--recon-filename-stem"));
  }
}

TEST(Saving, AStemNamesOneFileOrWarns) {
  Pipeline twice = parse(loader + recon + recon);
  apply_save_flags(twice, false, "last");
  EXPECT_THAT(saved_by(twice), ElementsAre("task_1-lib-recon-fast.h5", "last.h5"));
  EXPECT_THAT(twice.warnings, ElementsAre(HasSubstr("only the last")));
  Pipeline never = parse(loader + blur);
  apply_save_flags(never, false, "none");
  EXPECT_THAT(never.warnings, ElementsAre(HasSubstr("no effect")));
}

TEST(PipelineCopy, FillsInDefaultsAndReadsBackTheSame) {
  const Pipeline original = parse(
      "- {method: standard_tomo, module_path: httomo.data.hdf.loaders, parameters: {a: {b: 'no', c: "
      "1e-7}}}\n" +
      step("blur", "parameters: {ncore: 4}, save_result: true") + centering + recon + step("rescale"));
  const std::string text = pipeline_to_yaml(original);
  EXPECT_THAT(text.substr(0, text.find('\n')), says("#", std::string(version())));
  EXPECT_THAT(text, AllOf(HasSubstr("size: 3"), HasSubstr("ncore: 4"), ::testing::Not(HasSubstr("stats"))));

  const Pipeline copy = parse(text);
  EXPECT_EQ(pipeline_to_yaml(copy), text);
  EXPECT_EQ(copy.loader, original.loader);
  EXPECT_EQ(saved_by(copy), saved_by(original));
  ASSERT_EQ(copy.steps.size(), original.steps.size());
  for (std::size_t index = 0; index < copy.steps.size(); ++index) {
    EXPECT_EQ(copy.steps[index].id, original.steps[index].id);
    EXPECT_EQ(links_of(copy.steps[index]), links_of(original.steps[index]));
  }
}

TEST(MethodTemplate, ExplainsEachParameterAndPastesIntoAPipeline) {
  EXPECT_THAT(method_to_yaml(registry().entries().front(), {"old.filters", "blur"}),
              AllOf(HasSubstr("module_path: old.filters"),
                    HasSubstr("    # The width. (an integer, at least 1; unit: pixels)\n    size: 3\n")));
  std::string text = loader;
  for (const MethodEntry& entry : registry().entries())
    text += method_to_yaml(entry, entry.about.names.front());
  EXPECT_THAT(refusal(text), HasSubstr("'algorithm' is still REQUIRED"));
  const Pipeline pipeline = parse(text.replace(text.find("REQUIRED"), 8, "slow"));
  EXPECT_THAT(links_of(pipeline.steps[2]), ElementsAre("1:cor"));
  EXPECT_THAT(links_of(pipeline.steps[4]), ElementsAre("3:glob_stats"));
}

}  // namespace
}  // namespace sinoflow::testing
