#include "runtime/host/sizes.hpp"
#include "tests/program/workbench.hpp"
#include "tests/support/read_volume.hpp"

namespace sinoflow::testing {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

class Devices : public Workbench {
 protected:
  void SetUp() override { prepare({.shape = {31, 4, 48}}, steps::everyday); }

  /// Each method's device, in order.
  static Words devices_in(const Value& described) {
    Words devices;
    for (const Value& section : described.at("sections").list()) {
      for (const Value& method : section.at("methods").list()) devices.push_back(method.at("device").text());
    }
    return devices;
  }

  const Words on_gpu{"cuda", "cuda", "cuda", "cpu", "cuda", "cuda", "cuda", "cuda", "cpu"};
  const Words on_cpu = Words(9, "cpu");
};

TEST_F(Devices, WithoutACardAutoUsesTheCpuAndCudaIsRefused) {
  const Ending automatic = run("a", {"--gpu-id", "0"});
  EXPECT_THAT(automatic.out, ContainsRegex("\nUsing the CPU, since [^\n]*(driver|GPU code)[^\n]*\nPlanned"));
  EXPECT_EQ(devices_in(report("a")), on_cpu);

  const Ending demanded = run("b", {"--device", "cuda"});
  EXPECT_EQ(demanded.status, 1);
  EXPECT_THAT(demanded.err, ContainsRegex("^error: --device cuda: .*(driver|GPU code)"));
  EXPECT_FALSE(std::filesystem::exists(out("b")));
}

class EmulatedDevices : public Devices {
 protected:
  EmulatedDevices() { binary = SINOFLOW_EMULATED_PROGRAM; }
};

TEST_F(EmulatedDevices, AutoUsesTheCardAndAgreesWithTheCpu) {
  ASSERT_EQ(run("gpu").status, 0);
  ASSERT_EQ(run("cpu", {"--device", "cpu"}).status, 0);
  EXPECT_EQ(devices_in(plan()), on_gpu);
  EXPECT_EQ(devices_in(report("gpu")), on_gpu);
  EXPECT_EQ(devices_in(report("cpu")), on_cpu);
  EXPECT_EQ(bytes_at(report("gpu"), "planned_device_peak_bytes"), bytes_at(plan(), "device_peak_bytes"));
  EXPECT_THAT(pictures("gpu"), AllOf(HasSubstr("Slice 2"), Not(HasSubstr("Not read"))));
  const std::string slices = "slices-httomolibgpu-LPRec3d_tomobar.h5";
  EXPECT_LT(relative_error(read_volume(out("gpu") / slices), read_volume(out("cpu") / slices)), 0.01);
}

TEST_F(EmulatedDevices, AutoTakesAFreeCardUnlessOneIsNamed) {
  const Words two_cards{"env", "SINOFLOW_EMULATED_DEVICES=2", "SINOFLOW_EMULATED_BUSY=0"};
  EXPECT_THAT(run("a", {}, two_cards).out, HasSubstr("Using GPU 1,"));
  EXPECT_THAT(run("b", {"--gpu-id", "0"}, two_cards).out, HasSubstr("Using GPU 0,"));
}

TEST_F(EmulatedDevices, ACardOnWhichNoSectionRunsIsNotSaidToBeUsed) {
  const Ending ending = run("a", {}, {"env", "SINOFLOW_EMULATED_MEMORY=1K"});
  EXPECT_THAT(ending.out,
              AllOf(HasSubstr("Using the CPU, since no section runs on GPU 0"), Not(HasSubstr("Using GPU"))));
  EXPECT_TRUE(report("a").at("gpu").is_null());
}

TEST_F(EmulatedDevices, EachValueOfASweepRunsOnTheCard) {
  const auto sweep = [&](const std::string& name, const std::string& centres) {
    set_steps({step_text("sinoflow.methods.flat_field"),
               step_text("httomolibgpu.recon.algorithm.FBP3d_tomobar", "center: !Sweep " + centres)});
    EXPECT_EQ(run(name).status, 0);
    return results(name);
  };
  const std::string images = "images_sweep_FBP3d_tomobar32bit_tif/";
  const auto rising = sweep("rising", "[22, 25]");
  const auto falling = sweep("falling", "[25, 22]");
  EXPECT_THAT(devices_in(report("rising")), ElementsAre("cuda", "cuda", "cuda", "cuda", "cpu"));
  EXPECT_NE(rising.at(images + "00000.tif"), rising.at(images + "00001.tif"));
  EXPECT_EQ(rising.at(images + "00000.tif"), falling.at(images + "00001.tif"));
}

TEST_F(EmulatedDevices, NeitherBudgetChangesTheBits) {
  ASSERT_EQ(run("roomy").status, 0);
  ASSERT_EQ(run("tight", {"--device", "cuda", "--max-gpu-memory", "least", "--max-memory", "least"}).status,
            0);
  EXPECT_LT(bytes_at(report("tight"), "planned_device_peak_bytes"),
            bytes_at(report("roomy"), "planned_device_peak_bytes"));
  EXPECT_EQ(results("tight"), results("roomy"));
}

TEST_F(EmulatedDevices, TheDefaultBudgetIsWhatTheCardHas) {
  const Bytes needed = bytes_at(plan(), "device_least_bytes");
  const auto card = [](Bytes size) {
    return Words{"env", "SINOFLOW_EMULATED_MEMORY=" + std::to_string(size)};
  };
  EXPECT_EQ(run("fits", {"--device", "cuda"}, card(needed)).status, 0);

  const Ending refused = run("refused", {"--device", "cuda"}, card(needed - 1));
  EXPECT_EQ(refused.status, 1);
  EXPECT_THAT(refused.err, AllOf(HasSubstr("the card has room for"),
                                 HasSubstr("--max-gpu-memory " + size_as_flag(needed))));

  const Ending mixed = run("mixed", {"--max-gpu-memory", "1G"}, card(needed - 1));
  EXPECT_THAT(mixed.err, AllOf(HasSubstr("room for only"), HasSubstr("warning: section 1 runs on the CPU")));
  EXPECT_THAT(devices_in(report("mixed")),
              ElementsAre("cpu", "cpu", "cpu", "cpu", "cpu", "cpu", "cpu", "cuda", "cpu"));
}

TEST_F(EmulatedDevices, TheDriversShareOfTheHostIsPlannedFor) {
  if (is_sanitized) GTEST_SKIP() << "the least budget varies under the sanitizers";
  const Words heavy_driver{"env", "SINOFLOW_EMULATED_ALLOWANCE=1G"};
  const Bytes needed = bytes_at(plan(), "least_bytes") + 1_GiB;
  EXPECT_EQ(run("a", {"--device", "cuda", "--max-memory", std::to_string(needed)}, heavy_driver).status, 0);
  EXPECT_EQ(run("a", {"--device", "cuda", "--max-memory", std::to_string(needed - 1)}, heavy_driver).status,
            1);
  EXPECT_THAT(run("a", {"--max-memory", "512M"}, heavy_driver).out,
              AllOf(HasSubstr("no room for the 1.0 GiB"), HasSubstr("Finished")));
  EXPECT_GT(std::stod(sinoflow({"memory-check", scan, pipeline, "1"}, heavy_driver, binary).out), 1);
}

TEST_F(EmulatedDevices, AFailureWhilePlanningNamesTheMethodAndLeavesAutoTheCpu) {
  for (int call = 1; call < 30; ++call) {
    const Words failing{"env", "SINOFLOW_EMULATED_FAILURE=" + std::to_string(call)};
    if (sinoflow({"plan", scan, pipeline, "--device", "cuda"}, failing, binary)
            .err.find("LPRec3d_tomobar: cuFFT") == std::string::npos)
      continue;
    EXPECT_THAT(run("a", {}, failing).err, HasSubstr("everything runs on the CPU"));
    EXPECT_EQ(devices_in(report("a")), on_cpu);
    return;
  }
  FAIL() << "no planted failure was blamed on the method";
}

TEST_F(EmulatedDevices, TheIdChoosesAmongTheCards) {
  const Words two_cards{"env", "SINOFLOW_EMULATED_DEVICES=2"};
  EXPECT_THAT(run("a", {"--gpu-id", "1"}, two_cards).out,
              AllOf(HasSubstr("Using GPU 1"), HasSubstr("Finished")));
  EXPECT_THAT(run("a", {"--gpu-id", "2", "--device", "cuda"}, two_cards).err, HasSubstr("from 0 to 1"));
  EXPECT_THAT(run("a", {}, {"env", "SINOFLOW_EMULATED_DEVICES=0"}).out, HasSubstr("shows no card"));
  EXPECT_THAT(run("a", {"--gpu-id", "1", "--device", "cpu"}).err, HasSubstr("no effect"));
}

TEST_F(EmulatedDevices, AFaultOnTheCardEndsTheRunAndLeavesNothingHalfWritten) {
  const Ending ending = run("a", {}, {"env", "SINOFLOW_EMULATED_FAILURE=kernel:12"});
  EXPECT_EQ(ending.status, 1);
  EXPECT_THAT(ending.err,
              ContainsRegex("error: .*(remove_outlier|correction|minus_log|stripe|LPRec).*: the GPU failed"));
  EXPECT_EQ(names_in(out("a")), records);
  EXPECT_EQ(status_of("a"), "failed");
}

}  // namespace
}  // namespace sinoflow::testing
