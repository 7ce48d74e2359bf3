#pragma once

#include <algorithm>
#include <variant>

#include "kernels/projectors/backprojection.hpp"
#include "kernels/solvers/cgls.hpp"
#include "kernels/solvers/regularised_solvers.hpp"
#include "kernels/solvers/solver_io.hpp"
#include "kernels/solvers/subset_solver.hpp"

namespace sinoflow {

/// A reconstruction whose slices are coupled. Each slab is solved for together with a halo, which is then
/// dropped. Past the ends of the volume, the halo repeats the last sinogram.
struct SlabSpec {
  static constexpr std::size_t slab = 16;
  static constexpr std::size_t halo = 5;

  /// The most that are solved for at once.
  std::size_t slices() const { return std::min(slab, rows) + 2 * halo; }

  /// The filtered backprojection that gives the first images, if one does.
  const DirectSpec* direct_guess() const { return std::get_if<DirectSpec>(&guess); }

  /// `direct` is what that backprojection needs.
  Bytes scratch(Bytes direct) const {
    Bytes most = std::visit([this](const auto& chosen) { return chosen.scratch(problem, slices()); }, solver);
    if (const auto* const cgls = std::get_if<Cgls>(&guess))
      most = std::max(most, cgls->scratch(problem, slices()));
    if (const auto* const sirt = std::get_if<Sirt>(&guess))
      most = std::max(most, sirt->scratch(problem, slices()));
    return problem.sinogram_shape().bytes(slices()) + problem.image_shape().bytes(slices()) +
           std::max({most, direct, SliceNumbers::bytes(slices())});
  }

  /// `backproject(sinograms, slices, scratch)` carries `direct_guess` out.
  template <class Backend, class Backproject>
  void run(Backend& backend, Arena memory, const View<const float>& input, const View<float>& output,
           const Backproject& backproject) const {
    const std::size_t count = output.rows.size() + 2 * halo;
    const Planes sinograms = problem.sinogram_shape().take(memory, count);
    const Planes images = problem.image_shape().take(memory, count);
    const std::size_t repeated = halo - (output.rows.begin - input.rows.begin);
    const Range measured{repeated, repeated + input.rows.size()};

    load_sinograms(backend, input, sinograms.slices_in(measured));
    repeat_ends(backend, sinograms, measured);

    const Planes first = images.slices_in(measured);
    if (direct_guess() != nullptr) {
      View<float> guessed = view_of(first);
      guessed.rows = input.rows;
      backproject(input, guessed, memory);
    } else {
      guess_iteratively(backend, memory, sinograms.slices_in(measured), first);
    }
    repeat_ends(backend, images, measured);

    std::visit([&](const auto& chosen) { chosen.solve(backend, memory, sinograms, images); }, solver);
    const Range kept{halo, count - halo};
    store_images(backend, images.slices_in(kept), output);
  }

  template <class Backend>
  void guess_iteratively(Backend& backend, Arena memory, const ConstPlanes& sinograms,
                         const Planes& images) const {
    if (const auto* const cgls = std::get_if<Cgls>(&guess)) {
      cgls->solve(backend, memory, sinograms, images);
    } else if (const auto* const sirt = std::get_if<Sirt>(&guess)) {
      sirt->solve(backend, memory, sinograms, images);
    } else {
      assign(backend, images, Always{0});
    }
    // With padding, those methods have no mask.
    if (problem.padding.before == 0)
      backend.generate(images, CroppedImages{images, 0, 0, backend.tables().mask, 1});
  }

  template <class Backend>
  static void repeat_ends(Backend& backend, const Planes& planes, Range measured) {
    if (measured.begin > 0)
      assign(backend, planes.slices_in({0, measured.begin}), std::identity{},
             planes.slices_in(measured).shared());
    if (measured.end < planes.slices) {
      assign(backend, planes.slices_in({measured.end, planes.slices}), std::identity{},
             planes.slices_in({measured.end - 1, measured.end}).shared());
    }
  }

  IterativeProblem problem;
  /// Of the volume.
  std::size_t rows = 0;
  std::variant<Fista, Admm, Osem> solver;
  /// What makes the images that the solver is given; without one, they are 0.
  std::variant<std::monostate, DirectSpec, Cgls, Sirt> guess;
};

}  // namespace sinoflow
