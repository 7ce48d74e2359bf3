#pragma once

#include "kernels/median/median_kernels.hpp"
#include "kernels/median/window.hpp"
#include "runtime/method/method.hpp"

namespace sinoflow::methods {

/// What the median filters and dezingers share. They differ in the window and in what they replace.
class WindowFilter : public BlockMethod {
 public:
  std::unique_ptr<DeviceMethod> on_device() const override;
  Footprint footprint(std::size_t batch) const override;
  void run(const ConstBlock& input, const Block& output, Context& context) override;

 protected:
  /// For `plan`. The output has the input's type, or float32.
  Needs plan_filter(const Volume& input, DType output, MedianWindow window, Replacement replacement);

 private:
  using Form = MedianWindow::Form;

  /// Some neighbouring lines of one slice.
  struct Band {
    const ConstBlock& input;
    const Block& output;
    std::size_t slice;
    Range lines;
  };

  const void* input_line(const Band& band, std::size_t line, const MedianWindow::Run& run) const;
  void filter_windows(const Band& band, Arena& scratch) const;
  void filter_squares(const Band& band) const;
  void filter_cubes(const Band& band) const;
  void filter_wide_cubes(const Band& band) const;

  Shape shape_;
  MedianWindow window_;
  Replacement replacement_;
  /// That of the kernel which does the work.
  Form form_ = Form::other;
  MedianKernels::Filters filters_{};
  Bytes window_bytes_ = 0;
};

}  // namespace sinoflow::methods
