#pragma once

#include "methods/reconstruct/host_backend.hpp"
#include "tests/methods/recon/recon_reference.hpp"

namespace sinoflow::testing {

/// A back end in exactly the memory that it declared.
class BackendRig : private Reporter {
 public:
  BackendRig(const IterativeProblem& problem, std::size_t slices, std::size_t workers)
      : problem_(problem),
        footprint_(problem_.footprint(slices)),
        tables_(budget_, "tables", footprint_.tables),
        scratch_(budget_, "scratch", footprint_.scratch(workers)),
        workers_(workers),
        context_(workers_, footprint_, scratch_.bytes(), slices, *this),
        backend_(problem_, slices, context_) {
    Arena tables(tables_.bytes());
    problem_.start(tables);
  }

  Array project(const Array& images, Range subset) {
    return made({subset.size(), images.shape().rows, backend_.problem().padding.length}, images,
                [&](const View<const float>& from, const Planes& to) {
                  backend_.project(planes_of(from), subset, to);
                });
  }

  Array backproject(const Array& sinograms, Range subset) {
    const SliceGeometry& grid = backend_.problem().grid;
    return made({grid.rows, sinograms.shape().rows, grid.columns}, sinograms,
                [&](const View<const float>& from, const Planes& to) {
                  backend_.backproject(planes_of(from), subset, to);
                });
  }

 private:
  template <class Action>
  Array made(Shape shape, const Array& input, const Action& action) {
    Array output(Volume{.shape = shape});
    const Range slices{0, shape.rows};
    const Buffer from(budget_, "input", shape.rows * input.volume.slice_stride(Pattern::sinogram));
    const Buffer to(budget_, "output", shape.rows * output.volume.slice_stride(Pattern::sinogram));
    std::ranges::fill(to.bytes(), std::byte{0xFF});
    const Block source = Block::at(from.bytes().data(), input.volume, Pattern::sinogram, slices);
    const Block target = Block::at(to.bytes().data(), output.volume, Pattern::sinogram, slices);
    input.copy_to(source);
    action(source.view<float>(), planes_of(target.view<float>()));
    output.copy_from(target);
    return output;
  }

  void warn(const std::string& /*message*/) override {}
  void publish(const std::string& /*side_output*/, const Value& /*value*/) override {}

  MemoryBudget budget_{64_MiB};
  methods::HostProblem problem_;
  Footprint footprint_;
  Buffer tables_, scratch_;
  Workers workers_;
  Context context_;
  methods::HostBackend backend_;
};

inline std::vector<double> awkward_angles(std::size_t count) {
  return noise_at_awkward_angles({count, 1, 1}, 3).volume.angles;
}

inline Array last_slice_of(const Array& array) {
  const Shape& shape = array.shape();
  return {{shape.angles, 1, shape.columns}, DType::f32, [&](auto line, auto, auto column) {
            return array(line, shape.rows - 1, column);
          }};
}

}  // namespace sinoflow::testing
