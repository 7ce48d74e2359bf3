#include "tests/emulator/card/pace.hpp"

#include <chrono>
#include <map>
#include <string_view>
#include <thread>

#include "runtime/device/cuda/calls.cuh"
#include "tests/emulator/card/driver.hpp"

namespace sinoflow::emulator {
namespace {

// The times of docs/performance.md were taken on 16 of these.
constexpr double sinograms = 16.0 * 1801 * 2560;
constexpr double projections = 16.0 * 2160 * 2560;
constexpr double slices = 16.0 * 2560 * 2560;

/// For each value that a method makes.
double seconds_per_value(std::string_view method, std::size_t angles) {
  constexpr double updates_per_second = 3435e9;
  if (method == "FBP" || method == "FBP3d_tomobar") return static_cast<double>(angles) / updates_per_second;
  static const std::map<std::string_view, double> milliseconds{
      {"recon", 5.9 / slices},
      {"LPRec3d_tomobar", 8.3 / slices},
      {"reconstruct", 1500 / (2048.0 * 2048 * 2048)},
      {"remove_all_stripe", 4.4 / sinograms},
      {"remove_stripe_based_sorting", 2.4 / sinograms},
      {"paganin_filter", 7.2 / projections},
      {"paganin_filter_tomopy", 7.2 / projections},
      {"remove_outlier", 0.92 / sinograms},
      {"median_filter", 0.92 / sinograms},
      {"flat_field", 0.48 / sinograms},
      {"normalize", 0.48 / sinograms},
      {"dark_flat_field_correction", 0.48 / sinograms},
      {"minus_log", 0.26 / sinograms},
      {"data_checker", 0.26 / sinograms},
      {"calculate_stats", 0.14 / sinograms},
      {"find_percentiles", 1.4 / sinograms},  // Not measured: ten times the statistics.
      {"rescale", 0.16 / sinograms},
      {"rescale_to_int", 0.16 / sinograms}};
  const auto found = milliseconds.find(method);
  if (found == milliseconds.end())
    throw Failure{cudaErrorLaunchFailure, "the paced mode has no time for " + std::string(method)};
  return found->second / 1000;
}

}  // namespace

double now_in_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void sleep_until(double seconds) {
  if (seconds > 0) std::this_thread::sleep_for(std::chrono::duration<double>(seconds - now_in_seconds()));
}

// Memory that is not pinned goes at the pace of one core's copying.
double seconds_across_bus(Bytes size, bool is_pinned) {
  return static_cast<double>(size) / (is_pinned ? 50e9 : 5e9);
}

double seconds_within_card(Bytes size) { return static_cast<double>(size) / 1.3e12; }

}  // namespace sinoflow::emulator

void sinoflow::cuda::mark_method(cudaStream_t stream, const std::string& method, const ConstBlock& input,
                                 const ConstBlock& output) {
  using namespace emulator;
  if (!is_paced()) return;
  const auto values = static_cast<double>(output.slices.size() * output.lines * output.columns);
  check(call([&](Driver& driver) {
          driver.take_time(*driver.queue_of(stream), values * seconds_per_value(method, input.lines));
        }),
        "do its work");
}
