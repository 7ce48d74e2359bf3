#include <fmt/format.h>

#include <algorithm>

#include "formats/images/jpeg_encoder.hpp"
#include "formats/images/png_encoder.hpp"
#include "formats/tiff/encoder.hpp"
#include "runtime/core/buffer.hpp"
#include "runtime/method/registry.hpp"
#include "stores/results/numbered_images.hpp"

namespace sinoflow::stores {
namespace {

struct ImageFormat {
  std::string extension = "tif";
  int jpeg_quality = 95;
  tiff::PageLabels labels;

  bool is_tiff() const { return extension == "tif" || extension == "tiff"; }
  bool is_png() const { return extension == "png"; }

  EncodingCost cost(const Image& image) const {
    return is_tiff() ? tiff_cost(image) : is_png() ? png_cost(image) : jpeg_cost(image);
  }

  void encode(const Image& image, ByteOutput output) const {
    if (is_tiff()) return encode_tiff(image, output, labels);
    if (is_png()) return encode_png(image, output);
    encode_jpeg(image, jpeg_quality, output);
  }
};

class ImageSink : public FolderSink {
 public:
  ImageSink(const Draft& draft, const Export& plan, ImageFormat format, MemoryBudget& budget)
      : FolderSink(draft),
        format_(std::move(format)),
        lanes_(io::limits().lanes_for(plan.staging.per_worker)),
        encoders_(budget.lease(owners::io_staging, lanes_ * plan.staging.per_worker)) {}

  void write(const ConstBlock& block) override {
    io::for_each(block.slices.size(), lanes_, [&](std::size_t index, std::size_t /*lane*/) {
      write_image(block, block.slices.begin + index);
    });
  }

 private:
  void write_image(const ConstBlock& block, std::size_t slice) {
    std::unique_ptr<StreamedFile> file = folder().create(image_name(slice, format_.extension));
    format_.encode({block.slice(slice).data(), block.dtype, block.lines, block.columns},
                   [&](std::span<const std::byte> bytes) { file->append(bytes); });
    folder().add(std::move(file));
  }

  ImageFormat format_;
  std::size_t lanes_;
  /// Stands for what the libraries allocate by themselves.
  Lease encoders_;
};

class SaveToImages : public NumberedImages {
 public:
  void declare(Parameters& parameters) override {
    parameters.add_custom(
        "subfolder_name", "text", subfolder_name_,
        "The start of the folder's name; the bits and the format follow, as in images8bit_tif.",
        [this](const Value& value) { return assign_export_name(subfolder_name_, value); });
    parameters.add("axis", axis_, "The axis to slice along: 0 for projections, 1 for sinograms and slices.")
        .one_of({0, 1, "auto"});
    parameters
        .add("file_format", format_.extension,
             "The format, and the files' extension. PNG and JPEG need 8-bit data.")
        .one_of({"tif", "tiff", "png", "jpeg", "jpg"});
    parameters.add("jpeg_quality", format_.jpeg_quality, "The quality of JPEG files.")
        .in("%")
        .at_least(0)
        .at_most(100);
    parameters.add_without_effect("asynchronous", "Writing always overlaps computing.");
    parameters.add_without_effect("offset", "Files count from 00000 through the previewed volume.");
    parameters.add_without_effect("watermark_vals", "Only the images of a sweep are stamped.");
    parameters.add_without_effect("bit_depth", "Images have the type of the data.");
    parameters.add_without_effect("out_dir", "Images go to the run folder.");
    for (const char* name : {"bits", "perc_range_min", "perc_range_max", "glob_stats"}) {
      parameters.refuse(name, "Images are saved unscaled. Move it to a rescale_to_int step before this one.");
    }
  }

  void check() const override {
    const std::filesystem::path path = subfolder_name_;
    if (path.is_absolute() || std::find(path.begin(), path.end(), "..") != path.end()) {
      throw ParameterError("subfolder_name",
                           fmt::format("is '{}', which leads outside the run folder", subfolder_name_),
                           "Use a plain name. OUT_DIR says where results go.");
    }
    if (!fits_in_file_name(subfolder_name_)) {
      throw ParameterError("subfolder_name", "cannot be part of a folder's name",
                           fmt::format("Use up to {} characters, on one line.", longest_export_name));
    }
  }

  Needs plan(const Volume& input) override {
    const Pattern pattern = axis_.resolve(input.auto_axis) == 0 ? Pattern::projection : Pattern::sinogram;
    image_ = {.dtype = input.dtype, .height = input.shape.lines(pattern), .width = input.shape.columns};
    count_ = input.shape.slices(pattern);
    format_.labels = tiff::PageLabels::of(input, pattern, 1);
    if (!format_.is_tiff() && input.dtype != DType::u8) {
      throw ParameterError("file_format",
                           fmt::format("is {}, which needs 8-bit data, but the data is {}", format_.extension,
                                       name_of(input.dtype)),
                           "Put rescale_to_int with 'bits: 8' before this step, or use tif.");
    }
    if (!format_.cost(image_).possible) {
      throw ParameterError("file_format",
                           fmt::format("is {}, which cannot hold {} x {} pixels", format_.extension,
                                       image_.height, image_.width),
                           "Crop with the loader's 'preview', or keep the volume with 'save_result: true'.");
    }
    return {.input = input.dtype, .output = input, .pattern = pattern, .effect = Effect::observes};
  }

  Export describe() const override {
    const std::filesystem::path name =
        fmt::format("{}{}bit_{}", subfolder_name_, 8 * size_of(image_.dtype), format_.extension);
    const EncodingCost cost = format_.cost(image_);
    return {.name = name.lexically_normal(),
            .disk = count_ * (round_up(cost.file, io_alignment) + file_overhead),
            .staging = Staging::for_each_task(Buffer::cost(cost.memory))};
  }

  std::unique_ptr<Sink> open(const Draft& draft, MemoryBudget& budget, Workers& /*workers*/) const override {
    return std::make_unique<ImageSink>(draft, describe(), format_, budget);
  }

 private:
  std::string extension() const override { return format_.extension; }
  std::size_t count() const override { return count_; }

  std::string subfolder_name_ = "images";
  AxisChoice axis_;
  ImageFormat format_;
  /// Without pixels.
  Image image_;
  std::size_t count_ = 0;
};

const Registration<SaveToImages> save_to_images({
    .names = {{"httomolib.misc.images", "save_to_images"}},
    .summary = "Write each slice as an image, unscaled and in the type that it has.",
});

}  // namespace
}  // namespace sinoflow::stores
