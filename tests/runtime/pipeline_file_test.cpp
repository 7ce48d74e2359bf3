#include "runtime/core/version.hpp"
#include "runtime/pipeline/read.hpp"
#include "runtime/pipeline/saving.hpp"
#include "runtime/pipeline/write.hpp"
#include "tests/support/expect_error.hpp"
#include "tests/support/toy_registry.hpp"

namespace sinoflow::testing::pipeline_files {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;

Pipeline parse(const std::string& text) { return parse_pipeline(text, "p.yaml", registry()); }

std::string refusal(const std::string& text) {
  return error_of([&] { parse(text); });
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
}  // namespace sinoflow::testing::pipeline_files
