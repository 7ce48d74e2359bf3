// What the methods that make each output line from a few input lines share.
#pragma once

#include "kernels/stitch/stitch_kernels.hpp"
#include "runtime/method/method.hpp"

namespace sinoflow::methods {

/// For a method that keeps uint16, and takes any other type as float32.
Needs stitching_needs(const Volume& input);

/// Refuses data whose first axis is not one of angles.
void expect_projections(const Volume& input);

/// Calls `action` with a zero of one of those two types.
template <class Action>
void with_stitched_type(DType dtype, const Action& action) {
  dtype == DType::u16 ? action(std::uint16_t{}) : action(float{});
}

/// A parallel loop of `task(angle, row)` over the lines of a block.
void for_each_stitched_line(const Block& output, const Context& context,
                            FunctionRef<void(std::size_t, std::size_t)> task);

/// Joins two sides as `spec_` says, which `plan` sets.
class JoiningMethod : public BlockMethod {
 public:
  std::unique_ptr<DeviceMethod> on_device() const override { return DeviceVersion<JoinSpec>::of(spec_); }
  void run(const ConstBlock& input, const Block& output, Context& context) override;

 protected:
  JoinSpec spec_;
};

}  // namespace sinoflow::methods
