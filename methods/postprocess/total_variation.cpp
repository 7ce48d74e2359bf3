#include "methods/postprocess/total_variation.hpp"

#include "methods/common/shared_parameters.hpp"
#include "runtime/method/registry.hpp"

namespace sinoflow::methods {
namespace {

class TotalVariation : public BlockMethod {
 public:
  explicit TotalVariation(const Variation& defaults) : slabs_{.variation = defaults} {}

  void declare(Parameters& parameters) override {
    Variation& variation = slabs_.variation;
    parameters.add("regularisation_parameter", variation.weight, "Larger values smooth more.")
        .in("data units")
        .above(0);
    parameters.add("iterations", variation.iterations, "The steps taken towards the smooth volume.")
        .in("count");
    if (variation.scheme == Variation::Scheme::rof) {
      parameters
          .add("time_marching_parameter", variation.time_step,
               "The length of a step; longer ones get further, but leave ripples.")
          .in("ratio")
          .above(0);
    } else {
      parameters.add("isotropic", variation.is_isotropic,
                     "Treat edges of all directions alike, instead of favouring those along the axes.");
      parameters.add("nonnegativity", variation.is_nonnegative,
                     "Make negative values 0 before each step; the last can leave slightly negative ones.");
      parameters.add("lipschitz_const", variation.lipschitz, "Larger values take shorter and steadier steps.")
          .in("ratio")
          .above(0);
    }
    parameters.add_without_effect("half_precision", "All fields have 32 bits.");
    declare_gpu_runner(parameters);
  }

  Needs plan(const Volume& input) override {
    slabs_.shape = input.shape;
    return {.output = input.as(DType::f32),
            .pattern = Pattern::sinogram,
            .halo = {.sinogram = SlabVariation::halo},
            .slab = SlabVariation::slab,
            .keeps_quantity = true};
  }

  std::unique_ptr<DeviceMethod> on_device() const override {
    return DeviceVersion<SlabVariation>::of(slabs_);
  }

  Footprint footprint(std::size_t /*batch*/) const override {
    return {.shared = denoising_scratch(slabs_.largest())};
  }

  void run(const ConstBlock& input, const Block& output, Context& context) override {
    denoise_by_variation(slabs_.variation, SlabVariation::slab_of(input, output), context.scratch, context);
  }

 private:
  SlabVariation slabs_;
};

const Registration<TotalVariation> total_variation_rof(
    {.names = {{"httomolibgpu.misc.denoise", "total_variation_ROF"}},
     .summary = "Remove noise and keep edges, by gradient descent on the total variation in 3-D."},
    Variation{.scheme = Variation::Scheme::rof, .weight = 1e-5, .iterations = 3000, .time_step = 0.001});

const Registration<TotalVariation> total_variation_pd(
    {.names = {{"httomolibgpu.misc.denoise", "total_variation_PD"}},
     .summary = "Remove noise and keep edges, by a primal-dual descent on the total variation in 3-D."},
    Variation{.scheme = Variation::Scheme::primal_dual, .weight = 1e-5, .iterations = 1000, .lipschitz = 8});

}  // namespace
}  // namespace sinoflow::methods
