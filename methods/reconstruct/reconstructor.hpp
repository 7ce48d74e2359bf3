#pragma once

#include <algorithm>
#include <memory>

#include "kernels/projectors/fourier_spec.hpp"
#include "runtime/method/method.hpp"

namespace sinoflow::methods {

/// As `DeviceContext::upload`, on the host.
template <class T>
const T* copy_into(Arena& tables, const std::vector<T>& values) {
  T* const kept = tables.take<T>(values.size()).data();
  std::copy(values.begin(), values.end(), kept);
  return kept;
}

/// Makes slices of sinograms on the host, with parameters that are final. The calls are those of `Method`.
class Reconstructor {
 public:
  virtual ~Reconstructor() = default;

  /// As `Needs::lanes`. No call of `run` brings more slices, unless they are a slab.
  virtual std::size_t lanes() const = 0;
  virtual std::unique_ptr<DeviceMethod> on_device() const = 0;
  virtual Footprint footprint(std::size_t batch) const = 0;
  virtual void start(Arena& tables) = 0;
  virtual void run(const View<const float>& sinograms, const View<float>& slices, Context& context) const = 0;
};

std::unique_ptr<Reconstructor> make_reconstructor(const DirectSpec& spec);
/// Throws Error for a sinogram that is too large.
std::unique_ptr<Reconstructor> make_reconstructor(const FourierSpec& spec);

/// A method that only declares its parameters, and in `plan` hands a reconstructor to `use`.
class ReconstructionMethod : public BlockMethod {
 public:
  std::unique_ptr<DeviceMethod> on_device() const override { return reconstructor_->on_device(); }

  Footprint footprint(std::size_t batch) const override { return reconstructor_->footprint(batch); }

  void start(Arena& tables, Context& /*context*/) override { reconstructor_->start(tables); }

  void run(const ConstBlock& input, const Block& output, Context& context) override {
    reconstructor_->run(input.view<float>(), output.view<float>(), context);
  }

 protected:
  Needs use(std::unique_ptr<Reconstructor> reconstructor, Needs needs) {
    reconstructor_ = std::move(reconstructor);
    needs.lanes = reconstructor_->lanes();
    return needs;
  }

 private:
  std::unique_ptr<Reconstructor> reconstructor_;
};

}  // namespace sinoflow::methods
