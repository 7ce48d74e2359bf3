#include <algorithm>

#include "methods/stripes/linear/profile_filter.hpp"

namespace sinoflow::methods {
namespace {

class RemoveStripeSf : public ProfileFilter {
 public:
  void declare(Parameters& parameters) override {
    parameters.add("size", size_, "The width of the running mean.").in("pixels").at_least(1);
    declare_package_options(Package::tomopy, parameters);
  }

 private:
  Footprint correction_footprint() const override {
    return {.per_worker = bytes_for<float>(shape().columns)};
  }

  void correct(std::span<float> mean, Arena scratch) const override {
    const std::span<float> corrections = scratch.take<float>(mean.size());
    for (std::size_t x = 0; x < mean.size(); ++x) {
      corrections[x] = static_cast<float>(window_sum(mean, x) / static_cast<double>(size_) - mean[x]);
    }
    std::ranges::copy(corrections, mean.begin());
  }

  /// With the edges extended, in a time that does not grow with the extension.
  double window_sum(std::span<const float> mean, std::size_t x) const {
    const std::size_t reach = size_ / 2;
    const std::size_t before = reach - std::min(reach, x);
    const Range inside = Range{0, mean.size()}.piece(x + before - reach, size_ - before);
    const std::size_t after = size_ - before - inside.size();
    double sum = 0;
    if (before > 0) sum += static_cast<double>(before) * mean.front();
    if (after > 0) sum += static_cast<double>(after) * mean.back();
    for (const float value : mean.subspan(inside.begin, inside.size())) sum += value;
    return sum;
  }

  std::size_t size_ = 5;
};

const Registration<RemoveStripeSf> remove_stripe_sf(about_stripe_filter(
    Package::tomopy, "remove_stripe_sf",
    "Remove stripes that are the same at all angles, by a running mean of the mean line."));

}  // namespace
}  // namespace sinoflow::methods
