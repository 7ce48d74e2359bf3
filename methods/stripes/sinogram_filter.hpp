#pragma once

#include "kernels/simd/planes.hpp"
#include "methods/common/parallel_loops.hpp"
#include "methods/common/shared_parameters.hpp"
#include "runtime/method/registry.hpp"

namespace sinoflow::methods {

/// A method that changes each sinogram on its own, in place and in float32. It gets a few at a time, since
/// one alone has too few tasks for a large machine.
class SinogramFilter : public BlockMethod {
 public:
  Needs plan(const Volume& input) override;
  Footprint footprint(std::size_t batch) const final;
  void run(const ConstBlock& input, const Block& output, Context& context) final;

 protected:
  const Shape& shape() const { return shape_; }

  /// The method's own part of `plan`, once the shape is known.
  virtual void prepare() {}
  virtual Footprint footprint_for(std::size_t sinograms) const = 0;
  virtual void filter(const Block& sinograms, const Context& context) const = 0;

 private:
  Shape shape_;
};

/// The lines that make a task of a pass over a sinogram.
inline constexpr std::size_t lines_per_task = 32;

inline About about_stripe_filter(Package package, const std::string& name, const std::string& summary) {
  return {.names = {{package == Package::tomopy ? "tomopy.prep.stripe" : "httomolibgpu.prep.stripe", name}},
          .summary = summary,
          .sets_auto_axis = Pattern::sinogram};
}

}  // namespace sinoflow::methods
