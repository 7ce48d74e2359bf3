#pragma once

#include "methods/recon/backprojection.hpp"
#include "methods/recon/direct_kernels.hpp"
#include "runtime/method/context.hpp"

namespace sinoflow {

/// Carries a DirectRecipe out on the host.
class DirectBackprojector {
 public:
  static constexpr std::size_t lanes = DirectPlan::most_slices;

  explicit DirectBackprojector(const DirectRecipe& recipe);

  const DirectRecipe& recipe() const { return recipe_; }

  Footprint footprint(std::size_t batch) const;

  void start(Arena& tables);

  /// For up to `lanes` slices.
  void run(const View<const float>& sinograms, const View<float>& slices, Context& context) const;

 private:
  std::size_t line_stride() const;

  DirectRecipe recipe_;
  DirectPlan plan_;
};

}  // namespace sinoflow
