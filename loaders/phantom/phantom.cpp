#include "loaders/phantom/phantom.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <thread>

#include "formats/codecs/compression.hpp"
#include "formats/codecs/shuffle.hpp"
#include "formats/hdf5/writer.hpp"
#include "formats/storage/descriptor.hpp"
#include "formats/storage/streamed_file.hpp"
#include "formats/storage/write_behind.hpp"
#include "loaders/frames/keys.hpp"
#include "loaders/phantom/phantom_object.hpp"
#include "runtime/core/error.hpp"
#include "runtime/core/function_ref.hpp"
#include "runtime/core/workers.hpp"

namespace sinoflow::loaders {
namespace {

constexpr std::size_t first_projection = phantom_darks + phantom_flats;
constexpr std::size_t group = PhantomObject::group;
constexpr const char* frames_path = "/entry/instrument/detector/data";

Key key_of(std::size_t frame) {
  return frame < phantom_darks ? Key::dark : frame < first_projection ? Key::flat : Key::projection;
}

double degrees_of(std::size_t frame, const PhantomOptions& options) {
  if (frame <= first_projection) return 0;
  return 180.0 * static_cast<double>(frame - first_projection) /
         static_cast<double>(options.shape.angles - 1);
}

/// SplitMix64, which gives the same numbers everywhere and can start at any line of the scan.
class Random {
 public:
  Random(unsigned seed, std::uint64_t stream) : state_(seed) {
    state_ = next() + stream;
    state_ = next();
  }

  std::uint64_t next() {
    std::uint64_t bits = state_ += 0x9E3779B97F4A7C15;
    bits = (bits ^ bits >> 30U) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ bits >> 27U) * 0x94D049BB133111EB;
    return bits ^ bits >> 31U;
  }

  /// Nearly normal, with a variance of 1: a sum of four uniform numbers.
  float normal() {
    const std::uint64_t bits = next();
    const std::uint64_t pairs = (bits & 0x0000FFFF0000FFFF) + (bits >> 16U & 0x0000FFFF0000FFFF);
    const auto sum = static_cast<std::int32_t>((pairs & 0xFFFFFFFF) + (pairs >> 32U));
    return static_cast<float>(sum - 2 * 65535) * (std::numbers::sqrt3_v<float> / 65536);
  }

 private:
  std::uint64_t state_;
};

/// exp(-integral), to a few parts in a million for the phantom's integrals. Unlike std::exp it is vectorised.
inline float transmission(float integral) {
  const float x = integral * (-1.0F / 16);
  float power = 1 + x * (1 + x * (1.0F / 2 + x * (1.0F / 6 + x * (1.0F / 24 + x * (1.0F / 120)))));
  power *= power;
  power *= power;
  power *= power;
  return power * power;
}

/// Turns line integrals into counts.
class Detector {
 public:
  explicit Detector(const PhantomOptions& options)
      : options_(options), object_(options), beam_(options.shape.columns), response_(beam_.size(), 1.0F) {
    for (std::size_t column = 0; column < beam_.size(); ++column) {
      const double across = 2 * (static_cast<double>(column) + 0.5) / static_cast<double>(beam_.size()) - 1;
      beam_[column] =
          static_cast<float>(30000 * (1 - 0.2 * across * across) * (1 + 0.02 * std::sin(23 * across)));
    }
    // These columns respond differently behind the object, so the flats do not correct them.
    Random random(options.seed, 0);
    const std::size_t stripes = options.defects ? std::min<std::size_t>(6, beam_.size() / 32) : 0;
    for (std::size_t stripe = 0; stripe < stripes; ++stripe) {
      response_[beam_.size() / 6 + random.next() % (2 * beam_.size() / 3)] = stripe % 2 == 0 ? 1.02F : 0.98F;
    }
    beam_.resize(object_.padded_columns());
    response_.resize(beam_.size());
  }

  void expose(std::size_t frame, std::span<std::uint16_t> pixels) const {
    const std::size_t rows = options_.shape.rows;
    const std::size_t columns = options_.shape.columns;
    std::vector<float> integrals(object_.padded_columns());
    std::vector<float> noise(integrals.size());
    for (std::size_t row = 0; row < rows; ++row) {
      if (key_of(frame) == Key::projection) {
        object_.project(degrees_of(frame, options_) * std::numbers::pi / 180, row, integrals);
      }
      expose_line(key_of(frame), row, integrals, Random(options_.seed, 1 + frame * rows + row), noise,
                  pixels.subspan(row * columns, columns));
    }
  }

 private:
  void expose_line(Key key, std::size_t row, std::span<const float> integrals, Random random,
                   std::span<float> noise, std::span<std::uint16_t> line) const {
    constexpr float read_variance = 9;
    constexpr std::size_t pixels_per_zinger = 50'000;
    const float down = 2 * (static_cast<float>(row) + 0.5F) / static_cast<float>(options_.shape.rows) - 1;
    const float brightness = key == Key::dark ? 0 : 1 - 0.15F * down * down;
    std::array<float, group> dark{};  // With the half that rounds the sum.
    for (std::size_t lane = 0; lane < group; ++lane)
      dark[lane] = 100.5F + static_cast<float>((lane + 3 * row) % group);
    if (options_.noise) std::ranges::generate(noise.first(line.size()), [&] { return random.normal(); });
    for (std::size_t first = 0; first < line.size(); first += group) {
      std::array<float, group> counts{};
      for (std::size_t lane = 0; lane < group; ++lane) counts[lane] = brightness * beam_[first + lane];
      if (key == Key::projection) {
        for (std::size_t lane = 0; lane < group; ++lane)
          counts[lane] *= response_[first + lane] * transmission(integrals[first + lane]);
      }
      if (options_.noise) {
        for (std::size_t lane = 0; lane < group; ++lane)
          counts[lane] += std::sqrt(counts[lane] + read_variance) * noise[first + lane];
      }
      std::array<std::int32_t, group> whole{};
      for (std::size_t lane = 0; lane < group; ++lane)
        whole[lane] = static_cast<std::int32_t>(dark[lane] + counts[lane]);
      // No count leaves the range: the noise is bounded, the dark level above it, and the beam half as
      // bright.
      if (first + group <= line.size()) {
        std::copy_n(whole.begin(), group, &line[first]);
      } else {
        std::copy_n(whole.begin(), line.size() - first, &line[first]);
      }
    }
    const std::size_t struck = random.next() % std::max(pixels_per_zinger, line.size());
    if (options_.defects && key == Key::projection && struck < line.size()) line[struck] = 60000;
  }

  PhantomOptions options_;
  PhantomObject object_;
  std::vector<float> beam_;
  std::vector<float> response_;
};

/// One frame on its way to the file.
class FrameBuffer {
 public:
  void make(const Detector& detector, std::size_t frame, const PhantomOptions& options) {
    pixels_.resize(options.shape.rows * options.shape.columns);
    detector.expose(frame, pixels_);
    stored_ = std::as_bytes(std::span(pixels_));
    if (!options.compressed) return;
    shuffled_.resize(stored_.size());
    shuffle(stored_, sizeof(std::uint16_t), shuffled_.data());
    stream_.resize(compressed_bound(shuffled_.size()));
    stored_ = std::span(stream_).first(
        compress({Compression::Codec::gzip, 1}, shuffled_, 1, stream_, Filter::zlib));
  }

  std::span<const std::byte> stored() const { return stored_; }

 private:
  std::vector<std::uint16_t> pixels_;
  std::vector<std::byte> shuffled_;
  std::vector<std::byte> stream_;
  std::span<const std::byte> stored_;
};

/// Makes a few frames at once. Compressed ones go to `store` in order, and plain ones on the thread that made
/// them.
void make_frames(const PhantomOptions& options,
                 FunctionRef<void(std::size_t, std::span<const std::byte>)> store) {
  const Detector detector(options);
  Workers workers(std::clamp(std::thread::hardware_concurrency(), 1U, 8U));
  std::vector<FrameBuffer> buffers(workers.count());
  const Range frames{0, first_projection + options.shape.angles};
  if (!options.compressed) {
    return workers.for_each(frames.end, [&](std::size_t frame, std::size_t worker) {
      buffers[worker].make(detector, frame, options);
      store(frame, buffers[worker].stored());
    });
  }
  for (std::size_t first = 0; first < frames.end; first += buffers.size()) {
    const std::size_t count = frames.piece(first, buffers.size()).size();
    workers.for_each(count, [&](std::size_t index, std::size_t /*worker*/) {
      buffers[index].make(detector, first + index, options);
    });
    for (std::size_t index = 0; index < count; ++index) store(first + index, buffers[index].stored());
  }
}

/// So that a reconstruction can be checked from the file alone.
void describe_object(hdf5::Writer& writer, const PhantomObject& object) {
  using Body = PhantomObject::Body;
  const auto write = [&](const std::string& name, double Body::*member) {
    std::vector<double> values(object.bodies().size());
    std::ranges::transform(object.bodies(), values.begin(), member);
    writer.write("/entry/phantom/" + name, values);
  };
  write("x", &Body::x);
  write("y", &Body::y);
  write("row", &Body::row);
  write("radius", &Body::radius);
  write("half_height", &Body::half_height);
  write("attenuation", &Body::attenuation);
  writer.annotate("/entry/phantom", "NX_class", "NXcollection");
}

/// All of the NXtomo entry but the frames, whose dataset exists already.
void describe(hdf5::Writer& writer, const PhantomOptions& options) {
  std::vector<std::int64_t> keys;
  std::vector<double> angles;
  for (std::size_t frame = 0; frame < first_projection + options.shape.angles; ++frame) {
    keys.push_back(static_cast<std::int64_t>(key_of(frame)));
    angles.push_back(degrees_of(frame, options));
  }
  writer.write_text("/entry/definition", "NXtomo");
  writer.write_text("/entry/sample/name", "phantom");
  writer.write("/entry/instrument/detector/image_key", keys);
  writer.write("/entry/sample/rotation_angle", angles);
  writer.annotate("/entry/sample/rotation_angle", "units", "degrees");
  writer.link(frames_path, "/entry/data/data");
  writer.link("/entry/instrument/detector/image_key", "/entry/data/image_key");
  writer.link("/entry/sample/rotation_angle", "/entry/data/rotation_angle");
  writer.annotate("/entry", "NX_class", "NXentry");
  writer.annotate("/entry/instrument", "NX_class", "NXinstrument");
  writer.annotate("/entry/instrument/detector", "NX_class", "NXdetector");
  writer.annotate("/entry/sample", "NX_class", "NXsample");
  writer.annotate("/entry/data", "NX_class", "NXdata");
  writer.annotate("/entry/data", "signal", "data");
  describe_object(writer, PhantomObject(options));
}

void write_scan(const std::filesystem::path& path, const PhantomOptions& options) {
  const Shape stored{first_projection + options.shape.angles, options.shape.rows, options.shape.columns};
  hdf5::Writer writer(path);
  if (options.compressed) {
    writer.create_deflated_frames(frames_path, stored, DType::u16);
    describe(writer, options);
    make_frames(options, [&](std::size_t frame, std::span<const std::byte> bytes) {
      writer.write_deflated_frame(frames_path, frame, bytes);
    });
    writer.close();
    return;
  }
  const std::vector<Bytes> offsets =
      writer.reserve_chunks(frames_path, stored, DType::u16, Pattern::projection, 1);
  describe(writer, options);
  writer.close();
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CLOEXEC));
  if (!file) fail_to_write(path);
  WriteBehind behind;
  make_frames(options, [&](std::size_t frame, std::span<const std::byte> bytes) {
    if (!behind.write(file.get(), offsets[frame], bytes)) fail_to_write(path);
  });
}

void check(const PhantomOptions& options) {
  constexpr std::size_t most_angles = 1'000'000;
  constexpr std::size_t longest_side = 32'768;
  const auto [angles, rows, columns] = options.shape;
  if (std::min({angles, rows, columns}) == 0 || angles > most_angles ||
      std::max(rows, columns) > longest_side) {
    throw Error(
        fmt::format("a phantom cannot have {} projections of {} x {} pixels", angles, rows, columns),
        fmt::format("Use 1 to {} projections, and 1 to {} rows and columns.", most_angles, longest_side));
  }
  if (!(std::abs(options.axis_offset) < 0.5 * static_cast<double>(columns))) {
    throw Error(fmt::format("an axis {} columns from the middle is outside a detector of {} columns",
                            options.axis_offset, columns));
  }
}

}  // namespace

void write_phantom(const std::filesystem::path& path, const PhantomOptions& options) {
  check(options);
  // Frames that are reserved but not yet written would read as zeros, so only a whole file gets the name.
  const std::filesystem::path partial = path.string() + ".partial";
  std::error_code failure;
  try {
    write_scan(partial, options);
    std::filesystem::rename(partial, path, failure);
    if (failure) throw Error(fmt::format("cannot write {}: {}", path.string(), failure.message()));
  } catch (...) {
    std::filesystem::remove(partial, failure);
    throw;
  }
}

}  // namespace sinoflow::loaders
