#include "engine/sweep/sweep_images.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "engine/sweep/sweep.hpp"
#include "formats/images/lettering.hpp"
#include "formats/tiff/encoder.hpp"
#include "runtime/core/buffer.hpp"
#include "runtime/pipeline/declared.hpp"
#include "runtime/pipeline/pipeline.hpp"
#include "stores/results/numbered_images.hpp"

namespace sinoflow::engine {
namespace {

/// What all images of one step have in common.
struct Gallery {
  std::string folder;
  /// Without pixels.
  Image image;
  std::vector<std::string> labels;
  /// Of the data of all images.
  double low = 0;
  double high = 0;

  template <class Pixel>
  Pixel grey(double value) const {
    if constexpr (std::is_integral_v<Pixel>) {
      const double share = high > low ? std::clamp((value - low) / (high - low), 0.0, 1.0) : 0;
      return static_cast<Pixel>(std::lround(share * std::numeric_limits<Pixel>::max()));
    } else {
      return static_cast<Pixel>(value);
    }
  }
};

std::size_t percent_of(std::size_t length, std::size_t percent) { return (length * percent + 50) / 100; }

/// Into both bottom corners, so that one shows against any background. A long label is made smaller, and left
/// out where even that would not fit: part of a number would mislead.
template <class Pixel>
void stamp(Pixel* pixels, const Gallery& gallery, const std::string& label) {
  const Image& image = gallery.image;
  const std::size_t side = percent_of(image.width, 3);
  const std::size_t bottom = image.height - percent_of(image.height, 3);
  Lettering text(label, std::max(percent_of(image.height, 4), Lettering::least_height));
  const auto fits = [&] { return 2 * (side + text.width()) < image.width && text.height() <= bottom; };
  while (!fits() && text.height() > Lettering::least_height) text = {label, text.height() - 1};
  if (!fits()) return;
  for (std::size_t y = 0; y < text.height(); ++y) {
    Pixel* const row = pixels + (bottom - text.height() + y) * image.width;
    for (std::size_t x = 0; x < text.width(); ++x) {
      if (!text.is_inked(y, x)) continue;
      row[side + x] = gallery.grey<Pixel>(gallery.low);
      row[image.width - side - text.width() + x] = gallery.grey<Pixel>(gallery.high);
    }
  }
}

class GallerySink : public stores::FolderSink {
 public:
  GallerySink(const Draft& draft, Gallery gallery, MemoryBudget& budget)
      : stores::FolderSink(draft),
        gallery_(std::move(gallery)),
        pixels_(budget, owners::io_staging, gallery_.image.bytes()) {
    gallery_.image.pixels = pixels_.data();
  }

  void write(const ConstBlock& block) override {
    for (std::size_t slice = block.slices.begin; slice < block.slices.end; ++slice) {
      with_type(gallery_.image.dtype, [&]<class Pixel>(Pixel) { paint(pixels_.as<Pixel>(), block, slice); });
      std::unique_ptr<StreamedFile> file = folder().create(stores::image_name(slice, "tif"));
      encode_tiff(gallery_.image, [&](std::span<const std::byte> bytes) { file->append(bytes); });
      folder().add(std::move(file));
    }
  }

 private:
  template <class Pixel>
  void paint(std::span<Pixel> pixels, const ConstBlock& block, std::size_t slice) const {
    with_type(block.dtype, [&]<class T>(T) {
      const T* const values = block.view<T>().line(0, slice);
      std::transform(values, values + pixels.size(), pixels.begin(),
                     [&](T value) { return gallery_.grey<Pixel>(value); });
    });
    stamp(pixels.data(), gallery_, gallery_.labels[slice]);
  }

  Gallery gallery_;
  Buffer pixels_;
};

class SweepImages : public stores::NumberedImages {
 public:
  void declare(Parameters& parameters) override {
    parameters.add("method", method_, "That of the step whose output it shows.");
    parameters.add("bits", bits_, "Of a pixel.");
    parameters.add("glob_stats", statistics_, "Starts with the minimum and maximum.").referable();
    parameters.add_custom(
        "values", "a list", Value::List{}, "One for each row.", [this](const Value& values) {
          for (const Value& value : values.list())
            gallery_.labels.push_back(value.kind() == Value::Kind::text ? value.text() : value.to_yaml());
          return true;
        });
  }

  Needs plan(const Volume& input) override {
    gallery_.folder = fmt::format("images_sweep_{}{}bit_tif", method_, bits_);
    gallery_.image = {.dtype = bits_ == 8    ? DType::u8
                               : bits_ == 16 ? DType::u16
                                             : DType::f32,
                      .height = input.shape.angles,
                      .width = input.shape.columns};
    gallery_.low = statistics_[0];
    gallery_.high = statistics_[1];
    if (input.shape.rows != gallery_.labels.size()) {
      throw Error(fmt::format("a step before it has turned the sweep's {} rows, one for each value, into {}",
                              gallery_.labels.size(), input.shape.rows),
                  "Put that step in front of the swept one.");
    }
    if (!tiff_cost(gallery_.image).possible) {
      throw Error(
          fmt::format("a TIFF file cannot hold {} x {} pixels", input.shape.angles, input.shape.columns),
          "Crop with the loader's 'preview'.");
    }
    return {.input = input.dtype, .output = input, .pattern = Pattern::sinogram, .effect = Effect::observes};
  }

  Export describe() const override {
    // A block more for each file's inode and name.
    const Bytes file = round_up(tiff_cost(gallery_.image).file, io_alignment) + io_alignment;
    return {gallery_.folder, gallery_.labels.size() * file, {Buffer::cost(gallery_.image.bytes())}};
  }

  std::unique_ptr<Sink> open(const Draft& draft, MemoryBudget& budget, Workers& /*workers*/) const override {
    return std::make_unique<GallerySink>(draft, gallery_, budget);
  }

 private:
  std::string extension() const override { return "tif"; }
  std::size_t count() const override { return gallery_.labels.size(); }

  std::string method_;
  int bits_ = 32;
  std::vector<double> statistics_{0, 0};
  Gallery gallery_;
};

Step step_after(const Step& shown, const MethodEntry& entry, std::vector<Argument> arguments) {
  const MethodName& name = entry.about.names.front();
  return {.entry = &entry,
          .name = name,
          .id = shown.id + "." + name.method,
          .where = shown.where,
          .arguments = std::move(arguments),
          .implicit = true};
}

/// Whether there are images of what `step` makes, if it is the swept one or comes later.
bool is_shown_by_sweep(const Step& step) {
  const bool is_of_recon_module = (step.name.module + ".").find(".recon.") != std::string::npos;
  return !step.implicit && (is_swept(step) || step.entry->about.is_reconstruction || is_of_recon_module);
}

}  // namespace

void trim_for_sweep(Pipeline& pipeline) {
  bool is_after_last_image = true;
  for (std::size_t index = pipeline.steps.size(); index-- > 0;) {
    Step& step = pipeline.steps[index];
    step.saved_as.reset();
    is_after_last_image = is_after_last_image && !is_shown_by_sweep(step);
    if (first_user_of(pipeline, index) != nullptr) continue;
    if (step.implicit || only_serves_export(*step.entry)) {
      erase_step(pipeline, index);
    } else if (is_after_last_image) {
      pipeline.warnings.push_back(fmt::format("{}{} is left out, since the sweep writes no images after it",
                                              step.where.prefix(), step.name.method));
      erase_step(pipeline, index);
    }
  }
}

void add_sweep_images(Pipeline& pipeline, int bits) {
  // In no registry, so that no pipeline can name it.
  static const MethodEntry images{{.names = {{"sinoflow.io", "sweep_images"}}},
                                  [] { return std::make_unique<SweepImages>(); }};
  const MethodEntry* const statistics = Registry::global().find({"httomo.methods", "calculate_stats"});
  if (statistics == nullptr) throw std::logic_error("a sweep needs calculate_stats, which is not registered");

  for (std::size_t place = pipeline.steps.size();; --place) {
    const Step shown = pipeline.steps[place - 1];
    if (!is_shown_by_sweep(shown)) continue;
    insert_step(pipeline, place, step_after(shown, *statistics, {}));
    insert_step(pipeline, place + 1,
                step_after(shown, images,
                           {{"method", shown.name.method},
                            {"bits", bits},
                            {"values", sweep_of(pipeline)->values},
                            {"glob_stats", Value(), Link{place, "glob_stats"}}}));
    if (is_swept(shown)) return;
  }
}

}  // namespace sinoflow::engine
