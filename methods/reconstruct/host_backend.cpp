#include "methods/reconstruct/host_backend.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "kernels/projectors/projection_kernels.hpp"
#include "kernels/simd/dispatch.hpp"
#include "methods/reconstruct/direct_backprojector.hpp"
#include "methods/reconstruct/reconstructor.hpp"

namespace sinoflow::methods {
namespace {

std::size_t most_lines(const IterativeProblem& problem) {
  return std::max(problem.grid.rows, problem.all_lines().size());
}

}  // namespace

HostProblem::HostProblem(IterativeProblem problem, const SolverNeeds& needs)
    : problem_(std::move(problem)),
      smoothing_(needs.smoothing),
      fourier_(problem_.fourier),
      preconditioner_(needs.preconditioner) {}

std::size_t HostProblem::lanes() const {
  return fourier_ ? fourier_->lanes() : active_kernels<ProjectionKernels>().most_slices;
}

Footprint HostProblem::of_operation(std::size_t slices) const {
  Footprint all =
      fourier_ ? fourier_->footprint_both_ways(std::bit_ceil(slices))
               : Footprint{.tables = bytes_for<Direction>(problem_.all_lines().size()),
                           .per_worker = std::max(
                               backprojection_scratch(slices),
                               bytes_for<float>(active_kernels<ProjectionKernels>().scratch_floats(slices)))};
  if (preconditioner_) {
    all.tables += preconditioner_->footprint().tables;
    all.per_worker = std::max(all.per_worker, preconditioner_->footprint().per_worker);
  }
  if (smoothing_ == SolverNeeds::Smoothing::slabs)
    all.shared = std::max(all.shared, denoising_scratch({slices, problem_.grid.rows, problem_.grid.columns}));
  all.shared = std::max(all.shared, bytes_for<double>(slices * most_lines(problem_)));
  return all;
}

Footprint HostProblem::footprint(std::size_t slices) const {
  Footprint all = of_operation(slices);
  all.tables += SolverTables::bytes(problem_) + bytes_for<float>(1);
  return all;
}

void HostProblem::start(Arena& tables) {
  const auto keep = [&](const auto& values) { return copy_into(tables, values); };
  tables_ = SolverTables::of(problem_, keep);
  memo_ = {tables.take<float>(1).data()};
  if (preconditioner_) preconditioner_->start(tables);
  if (fourier_) return fourier_->start(tables);
  directions_ = keep(direction_table(problem_.angles_of_lines()));
}

HostBackend::HostBackend(const HostProblem& problem, std::size_t slices, Context& context)
    : host_(problem), context_(context) {
  context_.scratch = Arena(context.scratch.take<std::byte>(problem.of_operation(slices).shared));
}

void HostBackend::project(const ConstPlanes& images, Range subset, const Planes& sinograms) const {
  if (Context lent = context_; host_.fourier_)
    return host_.fourier_->project(view_of(images), view_of(sinograms), lent);
  const ProjectionKernels& kernel = active_kernels<ProjectionKernels>();
  const std::size_t side = std::max(images.lines, images.columns);
  const std::size_t strips = ProjectionTile::strips_across(side);
  const std::size_t groups = divide_up(images.slices, kernel.most_slices);
  // Each share of the lines copies the tile anew, so there are only as many as keep the workers busy.
  constexpr std::size_t tasks_per_worker = 6;
  constexpr std::size_t least_share = 12;
  const std::size_t shares = std::min(divide_up(tasks_per_worker * context_.workers(), groups * strips),
                                      divide_up(subset.size(), least_share));

  assign(*this, sinograms, Always{0});
  for (std::size_t band = 0; band * ProjectionTile::band_steps < side; ++band) {
    context_.for_each(groups * strips * shares, [&](std::size_t task, Worker& worker) {
      const Range share = subset_of(subset.size(), shares, task / strips % shares);
      const Range group =
          Range{0, images.slices}.piece(task / strips / shares * kernel.most_slices, kernel.most_slices);
      kernel.project(images.slices_in(group), {band, task % strips},
                     tables().crossings + subset.begin + share.begin,
                     sinograms.slices_in(group).lines_in(share),
                     worker.scratch.take<float>(kernel.scratch_floats(group.size())).data());
    });
  }
}

void HostBackend::backproject(const ConstPlanes& sinograms, Range subset, const Planes& images,
                              bool adds) const {
  if (Context lent = context_; host_.fourier_)
    return host_.fourier_->run(view_of(sinograms), view_of(images), lent);
  const SliceGeometry& grid = problem().grid;
  const DirectPlan plan{.geometry = {grid.rows, grid.columns, grid.axis_row, grid.axis_column},
                        .directions = host_.directions_ + subset.begin,
                        .centre = problem().padded_centre(),
                        .adds = adds};
  backproject_lines(plan, view_of(sinograms), view_of(images), context_);
}

void HostBackend::precondition(const Planes& sinograms) const {
  host_.preconditioner_->run(view_of(ConstPlanes(sinograms)), view_of(sinograms), context_);
}

void HostBackend::sum_squares(const ConstPlanes& planes, SliceNumbers sums) const {
  const std::span<double> line_sums = Arena(context_.scratch).take<double>(planes.slices * planes.lines);
  for_each_line(planes, [&](std::size_t slice, std::size_t line) {
    const float* const values = planes.line(slice, line);
    line_sums[slice * planes.lines + line] = std::transform_reduce(
        values, values + planes.columns, 0.0, std::plus(), [](double value) { return value * value; });
  });
  for (std::size_t slice = 0; slice < planes.slices; ++slice) {
    const std::span<double> lines = line_sums.subspan(slice * planes.lines, planes.lines);
    sums.data[slice] = std::accumulate(lines.begin(), lines.end(), 0.0);
  }
}

}  // namespace sinoflow::methods
