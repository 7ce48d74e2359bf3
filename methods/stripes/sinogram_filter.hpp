#pragma once

#include "methods/common/parallel_loops.hpp"
#include "runtime/method/method.hpp"

namespace sinoflow {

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

/// What `take_planes` takes.
Bytes plane_bytes(std::size_t count, std::size_t lines, std::size_t columns);

/// An image of float32 for each of the sinograms `rows`.
Block take_planes(Arena& scratch, Range rows, std::size_t lines, std::size_t columns);

}  // namespace sinoflow
