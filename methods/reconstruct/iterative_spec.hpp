#pragma once

#include <algorithm>
#include <variant>

#include "kernels/solvers/cgls.hpp"
#include "kernels/solvers/exterior.hpp"
#include "kernels/solvers/plain_backprojection.hpp"
#include "kernels/solvers/regularised_solvers.hpp"
#include "kernels/solvers/solver_io.hpp"
#include "kernels/solvers/subset_solver.hpp"
#include "kernels/solvers/variation_solver.hpp"
#include "methods/reconstruct/reconstructor.hpp"

namespace sinoflow::methods {

/// An iterative reconstruction. A solver is a struct of settings with
///
///     SolverNeeds needs(const IterativeProblem& problem) const;
///     Bytes scratch(const IterativeProblem& problem, std::size_t slices) const;
///     template <class Backend>
///     void solve(Backend& backend, Arena scratch, const ConstPlanes& sinograms, const Support& support,
///                const Planes& images) const;
///
/// A regularised one couples the slices, and takes SlabRays for its sinograms and its support. Each slab is
/// then solved for together with a halo, which is dropped. Past the ends of the volume, the halo repeats the
/// last sinogram.
struct IterativeSpec {
  static constexpr std::size_t slab = 8;
  static constexpr std::size_t slab_halo = 4;

  bool is_coupled() const { return coupled_rows > 0; }
  /// The most that are solved for at once.
  std::size_t slices(std::size_t batch) const {
    return is_coupled() ? std::min(slab, coupled_rows) + 2 * slab_halo : batch;
  }

  SolverNeeds needs() const {
    return std::visit([&](const auto& chosen) { return chosen.needs(problem); }, solver);
  }

  /// The filtered backprojection that gives the first images, if one does.
  const DirectSpec* direct_guess() const { return std::get_if<DirectSpec>(&guess); }

  /// For `count` slices. `direct` is what that backprojection needs.
  Bytes scratch(std::size_t count, Bytes direct) const {
    const auto of_independent = [&](const auto& chosen) {
      return problem.sinogram_shape().bytes(count) + PlaneShape{1, 1}.bytes(count) +
             std::max(chosen.scratch(problem, count), exterior_scratch(problem, count));
    };
    Bytes most = std::visit(
        [&](const auto& chosen) {
          return is_coupled() ? chosen.scratch(problem, count) : of_independent(chosen);
        },
        solver);
    if (const auto* const cgls = std::get_if<Cgls>(&guess)) most = std::max(most, of_independent(*cgls));
    if (const auto* const sirt = std::get_if<Sirt>(&guess)) most = std::max(most, of_independent(*sirt));
    return problem.image_shape().bytes(count) + std::max(most, direct);
  }

  /// `backproject(slices, scratch)` carries `direct_guess` out, from `input` to a block.
  template <class Backend>
  void run(Backend& backend, Arena memory, const View<const float>& input, const View<float>& output,
           FunctionRef<void(const Block&, Arena)> backproject) const {
    const std::size_t halo = is_coupled() ? slab_halo : 0;
    const Planes images = problem.image_shape().take(memory, output.rows.size() + 2 * halo);
    const auto solve = [&]<class Solver>(const Solver& chosen) {
      if constexpr (std::derived_from<Solver, RegularisedSubsets>) {
        const std::size_t repeated = halo - (output.rows.begin - input.rows.begin);
        const Range measured{repeated, repeated + input.rows.size()};
        if (direct_guess() != nullptr) {
          backproject(problem.image_shape().block_at(images.line(repeated, 0), input.rows), memory);
        } else {
          guess_iteratively(backend, memory, input, images.slices_in(measured));
        }
        repeat_ends(backend, images, measured);
        chosen.solve(backend, memory, {padded_sinograms(backend, input), repeated}, images);
      } else {
        solve_each(chosen, backend, memory, input, images);
      }
    };
    std::visit(solve, solver);
    store_images(backend, images.slices_in({halo, images.slices - halo}), output);
  }

  template <class Solver, class Backend>
  void solve_each(const Solver& chosen, Backend& backend, Arena memory, const View<const float>& input,
                  const Planes& images) const {
    const Planes sinograms = problem.sinogram_shape().take(memory, images.slices);
    backend.generate(sinograms, padded_sinograms(backend, input));
    const Planes radii = PlaneShape{1, 1}.take(memory, images.slices);
    const Support support = subtract_exterior(backend, memory, sinograms, radii);
    chosen.solve(backend, memory, sinograms, support, images);
  }

  template <class Backend>
  void guess_iteratively(Backend& backend, Arena memory, const View<const float>& input,
                         const Planes& images) const {
    if (const auto* const cgls = std::get_if<Cgls>(&guess)) {
      solve_each(*cgls, backend, memory, input, images);
    } else if (const auto* const sirt = std::get_if<Sirt>(&guess)) {
      solve_each(*sirt, backend, memory, input, images);
    } else {
      return assign(backend, images, Always{0});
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
  std::variant<Sirt, Mlem, Cgls, VariationSolver, PlainBackprojection, Fista, Admm, Osem> solver;
  /// For a regularised solver, the rows of the volume; otherwise 0.
  std::size_t coupled_rows = 0;
  /// What makes the images that a regularised solver is given; without one, they are 0.
  std::variant<std::monostate, DirectSpec, Cgls, Sirt> guess;
};

std::unique_ptr<Reconstructor> make_reconstructor(const IterativeSpec& spec);

}  // namespace sinoflow::methods
