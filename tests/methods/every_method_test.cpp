// What the runtime counts on, checked for each registered method.
#include <gmock/gmock.h>

#include <cmath>

#include "tests/methods/every_isa.hpp"
#include "tests/support/hostile_parameters.hpp"
#include "tests/support/method_rig.hpp"

namespace sinoflow::testing {
namespace {

bool is_finite(const Array& array) { return largest_difference(array, array) == 0; }

/// Notes whether a method asks for what the other shares of the volume have found.
class ShareRig : public MethodRig {
 public:
  using MethodRig::MethodRig;

  bool was_asked = false;

 private:
  std::vector<std::string> all_gather(const std::string& own) override {
    was_asked = true;
    return {own};
  }
  void all_reduce_sum(std::span<std::uint64_t> /*counts*/) override { was_asked = true; }
  void all_reduce_or(std::span<std::byte> /*bytes*/) override { was_asked = true; }
};

class EveryMethod : public ::testing::TestWithParam<std::size_t> {
 protected:
  static const MethodEntry& entry() { return Registry::global().entries()[GetParam()]; }

  // The rig lends exactly the declared memory, poisoned, and throws where a method takes more.
  static MethodOutcome run(const Array& input, RigOptions options) {
    return run_method(entry().about.names.front(), least_arguments(entry()), input, std::move(options));
  }

  static bool sees_only_floats(const Array& input) {
    const Needs needs =
        make_method(entry().about.names.front(), least_arguments(entry()))->plan(input.volume);
    return needs.input == DType::f32 && needs.output.dtype == DType::f32;
  }
};

TEST_P(EveryMethod, GivesOneAnswerWhateverTheBlocksAndWorkers) {
  on_every_isa([] {
    for (const Shape shape : {Shape{23, 19, 67}, Shape{12, 1, 32}}) {
      for (const DType dtype : {DType::u16, DType::f32}) {
        const Array input = Array::random(shape, dtype, 1, 4000, 7);
        if (dtype != DType::f32 && sees_only_floats(input)) continue;
        const MethodOutcome whole = run(input, {.pattern = Pattern::projection, .batch = 32});
        EXPECT_TRUE(is_finite(whole.output));
        for (const RigOptions& options :
             {RigOptions{Pattern::projection, 1, 3}, RigOptions{Pattern::sinogram, 1, 1},
              RigOptions{Pattern::sinogram, 2, 2}, RigOptions{Pattern::projection, 4, 1},
              RigOptions{Pattern::sinogram, 8, 5}}) {
          const MethodOutcome cut = run(input, options);
          EXPECT_TRUE(same_bits(cut.output, whole.output)) << "in batches of " << options.batch;
          EXPECT_TRUE(cut.side_outputs == whole.side_outputs);
        }
      }
    }
  });
}

TEST_P(EveryMethod, CopesWithTheSmallestVolumesOrRefusesThem) {
  std::size_t accepted = 0;
  for (const Shape shape :
       {Shape{1, 1, 1}, Shape{1, 2, 9}, Shape{2, 3, 2}, Shape{9, 1, 3}, Shape{3, 2, 17}, Shape{2, 1, 32}}) {
    const Array input = Array::random(shape, DType::f32, 1, 2, 3);
    std::optional<MethodRig> rig;
    try {
      rig.emplace(entry().about.names.front(), least_arguments(entry()), input);
    } catch (const Error&) {
      continue;
    }
    ++accepted;
    EXPECT_TRUE(is_finite(rig->run().output))
        << shape.angles << " x " << shape.rows << " x " << shape.columns;
  }
  EXPECT_GT(accepted, 0) << "The method refused every shape, so nothing was tested.";
}

TEST_P(EveryMethod, SurvivesNanAndInfinityFromTheLoader) {
  Array input = Array::random({20, 4, 48}, DType::f32, 1, 2, 5);
  input.set(3, 1, 7, NAN);
  input.set(4, 1, 7, -NAN);
  input.set(11, 2, 30, INFINITY);
  input.set(12, 1, 0, -INFINITY);
  const MethodOutcome whole = run(input, {.batch = 32});
  const MethodOutcome cut = run(input, {.batch = 1, .workers = 2});
  const auto cleaned = [](const Array& array) {
    return Array(array.shape(), array.volume.dtype,
                 [&](auto... index) { return std::isfinite(array(index...)) ? array(index...) : 0.0; });
  };
  EXPECT_TRUE(same_bits(cleaned(cut.output), cleaned(whole.output)));
}

TEST_P(EveryMethod, PublishesTheSideOutputsThatItDeclares) {
  const MethodOutcome outcome = run(Array::random({20, 3, 64}, DType::f32, 1, 2, 1), {});
  ASSERT_EQ(outcome.side_outputs.size(), entry().about.side_outputs.size());
  for (const SideOutput& declared : entry().about.side_outputs) {
    EXPECT_EQ(outcome.side_outputs.at(declared.name).kind(), declared.example.kind());
  }
}

TEST_P(EveryMethod, AsksTheOtherSharesBeforeItSpeaksOfTheVolume) {
  if (entry().about.side_outputs.empty()) return;
  ShareRig rig(entry().about.names.front(), least_arguments(entry()),
               Array::random({20, 3, 64}, DType::f32, 1, 2, 1));
  const MethodOutcome outcome = rig.run();
  const MethodOutcome other = run(Array::random({20, 3, 64}, DType::f32, 5, 9, 2), {});
  const bool follows_the_data =
      rig.needs().effect == Effect::observes || outcome.side_outputs != other.side_outputs;
  EXPECT_TRUE(rig.was_asked || !follows_the_data)
      << "Each rank would publish what it found in its own share. Use Reducer::all_reduce in finish.";
}

TEST_P(EveryMethod, RefusesHostileParametersOrCopesWithThem) { try_hostile_parameters(entry()); }

TEST_P(EveryMethod, DocumentsItsParametersAndAcceptsItsOwnDefaults) {
  EXPECT_THAT(entry().about.summary, ::testing::EndsWith("."));
  const std::unique_ptr<Method> method = entry().make();
  Parameters parameters;
  method->declare(parameters);
  for (const Parameter& parameter : parameters.all()) {
    EXPECT_THAT(parameter.help, ::testing::EndsWith(".")) << parameter.name;
    if (parameter.use == Parameter::Use::refused) continue;
    EXPECT_NO_THROW(parameter.assign(parameter.fallback)) << parameter.name;
  }
}

// Their tasks are tiles of columns, taken from all sinograms of a batch.
TEST(StripeFilters, ShareTheirLoopsAmongSeveralSinogramsToTheSameBits) {
  const Array input = Array::random({4, 5, 2560}, DType::f32, 1, 2, 11);
  for (const char* method : {"remove_all_stripe", "remove_stripe_based_sorting"}) {
    const auto in_batches_of = [&](std::size_t batch) {
      return run_method({"tomopy.prep.stripe", method}, {}, input, {.batch = batch, .workers = 2}).output;
    };
    EXPECT_TRUE(same_bits(in_batches_of(1), in_batches_of(8))) << method;
  }
}

INSTANTIATE_TEST_SUITE_P(Registered, EveryMethod,
                         ::testing::Range<std::size_t>(0, Registry::global().entries().size()),
                         [](const auto& instance) {
                           const MethodName& name =
                               Registry::global().entries()[instance.param].about.names.front();
                           return name.package() + "_" + name.method;
                         });

}  // namespace
}  // namespace sinoflow::testing
