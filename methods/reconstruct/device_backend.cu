#include "kernels/projectors/projection.cuh"
#include "methods/reconstruct/device_backend.cuh"

namespace sinoflow::methods {
namespace {

/// The result is in the first lane.
__device__ double sum_over_warp(double sum) {
  for (unsigned distance = warp_size / 2; distance > 0; distance /= 2)
    sum += __shfl_down_sync(whole_warp, sum, distance);
  return sum;
}

/// A block of one warp for each line and slice.
__global__ void sum_squares_of_lines(ConstPlanes planes, double* sums) {
  double sum = 0;
#pragma unroll 8
  for (unsigned column = threadIdx.x; column < planes.columns; column += warp_size) {
    const double value = planes(blockIdx.y, blockIdx.x, column);
    sum += value * value;
  }
  sum = sum_over_warp(sum);
  if (threadIdx.x == 0) sums[blockIdx.y * planes.lines + blockIdx.x] = sum;
}

/// A block of one warp for each slice.
__global__ void add_line_sums(const double* line_sums, std::size_t lines, double* sums) {
  double sum = 0;
#pragma unroll 8
  for (unsigned line = threadIdx.x; line < lines; line += warp_size)
    sum += line_sums[blockIdx.x * lines + line];
  sum = sum_over_warp(sum);
  if (threadIdx.x == 0) sums[blockIdx.x] = sum;
}

Block block_of(const ConstPlanes& planes) {
  return PlaneShape{planes.lines, planes.columns}.block_at(const_cast<float*>(planes.data),
                                                           {0, planes.slices});
}

}  // namespace

DeviceProblem::DeviceProblem(IterativeProblem problem, const SolverNeeds& needs)
    : problem_(std::move(problem)),
      smoothing_(needs.smoothing),
      needs_full_range_(needs.full_range),
      fourier_projector_(problem_.fourier),
      fourier_backprojector_(problem_.fourier ? DeviceVersion<FourierSpec>::of(*problem_.fourier) : nullptr),
      preconditioner_(needs.preconditioner) {}

std::size_t DeviceProblem::lanes() const { return works_in_halves() ? most_half_slices / 2 : deepest_group; }

DeviceFootprint DeviceProblem::of_operation(std::size_t slices) const {
  const std::size_t lines = problem_.all_lines().size();
  DeviceFootprint all{.scratch = bytes_for<double>(slices * std::max(problem_.grid.rows, lines))};
  const auto add = [&](const DeviceFootprint& one) {
    all = {all.tables + one.tables, std::max(all.scratch, one.scratch)};
  };
  if (fourier_projector_) {
    add(fourier_projector_->footprint());
    add(fourier_backprojector_->footprint(std::bit_ceil(slices)));
  } else {
    add({bytes_for<Projection>(lines),
         DeviceProjection{works_in_halves()}.scratch_bytes(problem_.image_shape(), slices)});
    if (works_in_halves())
      add({.scratch = half_backprojection_scratch(lines, problem_.padding.length, slices)});
  }
  if (preconditioner_) add(preconditioner_->footprint(slices));
  if (smoothing_ == SolverNeeds::Smoothing::slabs)
    add({.scratch = device_denoising_scratch({slices, problem_.grid.rows, problem_.grid.columns})});
  if (smoothing_ == SolverNeeds::Smoothing::planes)
    add({.scratch = planar_smoothing_scratch(problem_.image_shape(), slices)});
  return all;
}

DeviceFootprint DeviceProblem::footprint(std::size_t slices) const {
  DeviceFootprint all = of_operation(slices);
  all.tables += SolverTables::bytes(problem_) + bytes_for<float>(1);
  return all;
}

void DeviceProblem::start(Arena& tables, DeviceContext& context) {
  const auto keep = [&](const auto& values) { return context.upload(tables, values); };
  tables_ = SolverTables::of(problem_, keep);
  memo_ = {tables.take<float>(1).data()};
  if (preconditioner_) preconditioner_->start(tables, context);
  if (fourier_projector_) {
    fourier_projector_->start(tables, context);
    fourier_backprojector_->start(tables, context);
  } else {
    projections_ =
        keep(projection_table(problem_.angles_of_lines(), problem_.grid, problem_.padded_centre()));
  }
}

CudaBackend::CudaBackend(const DeviceProblem& problem, std::size_t slices, DeviceContext& context)
    : device_(problem), context_(context) {
  context_.scratch = Arena(context.scratch.take<std::byte>(problem.of_operation(slices).scratch));
}

void CudaBackend::project(const ConstPlanes& images, Range subset, const Planes& sinograms) const {
  if (device_.fourier_projector_)
    return device_.fourier_projector_->run(images, sinograms, context_.scratch, context_.stream);
  DeviceProjection{device_.works_in_halves()}.run(images, tables().crossings + subset.begin, sinograms,
                                                  context_.scratch, context_.stream);
}

void CudaBackend::backproject(const ConstPlanes& sinograms, Range subset, const Planes& images,
                              bool adds) const {
  if (DeviceContext lent = context_; device_.fourier_backprojector_)
    return device_.fourier_backprojector_->run(block_of(sinograms), block_of(images), lent);
  const DetectorLines lines{.data = sinograms.data,
                            .slice_stride = sinograms.slice_stride,
                            .length = static_cast<unsigned>(sinograms.line_stride),
                            .kept = static_cast<unsigned>(sinograms.columns),
                            .pairing = 0,
                            .angles = static_cast<unsigned>(subset.size()),
                            .projections = device_.projections_ + subset.begin};
  const BackprojectedSlices target{.slices = images, .adds = adds};
  device_.works_in_halves() ? backproject_in_halves(lines, target, context_.scratch, context_.stream)
                            : backproject_in_floats(lines, target, context_.stream);
}

void CudaBackend::precondition(const Planes& sinograms) const {
  Arena scratch = context_.scratch;
  store_line_pairs(device_.preconditioner_->run(view_of(ConstPlanes(sinograms)), scratch, context_.stream),
                   sinograms, context_.stream);
}

void CudaBackend::sum_squares(const ConstPlanes& planes, SliceNumbers sums) const {
  const auto slices = static_cast<unsigned>(planes.slices);
  double* const line_sums = Arena(context_.scratch).take<double>(planes.slices * planes.lines).data();
  launch(sum_squares_of_lines, {{static_cast<unsigned>(planes.lines), slices}, warp_size}, context_.stream,
         planes, line_sums);
  launch(add_line_sums, {slices, warp_size}, context_.stream, line_sums, planes.lines, sums.data);
}

}  // namespace sinoflow::methods
