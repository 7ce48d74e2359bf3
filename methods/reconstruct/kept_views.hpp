#pragma once

#include <optional>
#include <vector>

#include "kernels/interpolate/alignment_kernels.hpp"
#include "runtime/method/parameters.hpp"

namespace sinoflow::methods {

/// The parameter `leave_out`. It may come from a finder, so the first plan may not know it.
class LeftOutViews {
 public:
  void declare(Parameters& parameters);

  /// The others of `count` views, ascending. Refuses an index that is none of them, and leaving out all.
  std::vector<std::size_t> kept_of(std::size_t count) const;

 private:
  std::optional<std::vector<std::size_t>> views_;
};

/// Interpolates a full turn in angle, between the views that are kept.
class ViewInterpolator {
 public:
  /// At least one view is kept.
  ViewInterpolator(const Angles& angles, const std::vector<std::size_t>& kept);

  /// What makes `line` at the angle of `view`.
  LineMix mix_for(std::size_t view, std::size_t line) const;

 private:
  struct PlacedView {
    /// From 0 to a turn.
    double phase;
    std::uint32_t index;
  };

  ViewPair pair_about(double angle) const;

  Angles angles_;
  std::vector<bool> is_kept_;
  /// By phase.
  std::vector<PlacedView> views_;
};

}  // namespace sinoflow::methods
