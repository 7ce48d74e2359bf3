#include "engine/look/held_sinogram.hpp"

#include <algorithm>

namespace sinoflow {
namespace {

class HeldLines : public Source {
 public:
  HeldLines(std::span<const float> values, std::span<const std::size_t> lines)
      : values_(values), lines_(lines) {}

  void read(const Block& block) override {
    const View<float> view = block.view<float>();
    for (std::size_t angle = view.angles.begin; angle < view.angles.end; ++angle)
      std::copy_n(&values_[lines_[angle] * view.columns], view.columns, view.line(angle, 0));
  }

 private:
  std::span<const float> values_;
  std::span<const std::size_t> lines_;
};

}  // namespace

HeldSinogram::HeldSinogram(std::span<const float> values, const Volume& whole, std::vector<std::size_t> lines)
    : values_(values), lines_(std::move(lines)) {
  std::vector<double> angles;
  angles.reserve(lines_.size());
  for (const std::size_t line : lines_) angles.push_back(whole.angles[line]);
  layout_.volume = {.shape = {lines_.size(), 1, whole.shape.columns}, .angles = angles, .flat_runs = 0};
}

std::unique_ptr<Source> HeldSinogram::open(MemoryBudget& /*budget*/, Workers& /*workers*/) const {
  return std::make_unique<HeldLines>(values_, lines_);
}

void HeldSinogram::average_references(Averaging /*averaging*/, std::span<float> dark, std::span<float> flats,
                                      MemoryBudget& /*budget*/, Workers& /*workers*/) const {
  std::ranges::fill(dark, 0.0F);
  std::ranges::fill(flats, 1.0F);
}

}  // namespace sinoflow
