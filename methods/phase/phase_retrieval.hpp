#pragma once

#include "kernels/phase/phase_kernels.hpp"
#include "runtime/method/method.hpp"

namespace sinoflow::methods {

/// Applies a PhaseFilter to each projection. The variants differ only in the filter that they describe.
class PhaseRetrieval : public BlockMethod {
 public:
  Needs plan(const Volume& input) override;
  std::unique_ptr<DeviceMethod> on_device() const override;
  Footprint footprint(std::size_t batch) const override;
  void start(Arena& tables, Context& context) override;
  void run(const ConstBlock& input, const Block& output, Context& context) override;

 protected:
  /// Throws ParameterError where the padding would be absurd.
  virtual PhaseFilter describe(const Shape& shape) const = 0;

  const PhaseFilter& filter() const { return filter_; }

  /// The most projections that go through the passes together, on any machine.
  std::size_t largest_group(std::size_t batch) const;
  /// For the angles of `output`, which are one such group. `scratch` holds `Footprint::shared`.
  virtual void retrieve(const ConstBlock& input, const Block& output, Arena scratch,
                        const Context& context) const;

  enum class Part : bool { real, imaginary };
  /// One part of the filtered projections. `scratch` holds this class's own `Footprint::shared`.
  void apply(Part part, const ConstBlock& input, const Block& output, Arena scratch,
             const Context& context) const;

 private:
  std::size_t group_size(std::size_t batch, std::size_t workers) const;
  std::size_t overflow_floats() const;
  std::size_t buffer_floats() const;

  PhaseFilter filter_;
  PhaseTransform transform_;
};

}  // namespace sinoflow::methods
