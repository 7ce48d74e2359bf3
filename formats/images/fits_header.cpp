#include <fitsio.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <memory>
#include <mutex>

#include "formats/images/plain_image.hpp"
#include "runtime/core/error.hpp"

namespace sinoflow::inline formats {
namespace {

class FitsFile {
 public:
  /// At its first image. The name is taken as it is, not in CFITSIO's syntax of filters and addresses.
  explicit FitsFile(const std::filesystem::path& path) {
    fitsfile* opened = nullptr;
    fits_open_diskfile(&opened, std::filesystem::absolute(path).c_str(), READONLY, &status_);
    file_.reset(opened);
    check();
    while (!is_at_image()) {
      if (fits_movrel_hdu(file_.get(), 1, nullptr, &status_) == END_OF_FILE) throw Error("holds no image");
      check();
    }
  }

  PlainImage image() {
    if (fits_is_compressed_image(file_.get(), &status_) != 0)
      throw Error("is compressed in tiles", "Unpack it with CFITSIO's funpack.");
    int bits = 0;
    int rank = 0;
    std::array<LONGLONG, 3> extent{1, 1, 1};
    LONGLONG start = 0;
    fits_get_img_paramll(file_.get(), extent.size(), &bits, &rank, extent.data(), &status_);
    fits_get_hduaddrll(file_.get(), nullptr, &start, nullptr, &status_);
    check();
    constexpr LONGLONG longest = 1 << 18;
    if (rank > 3 ||
        std::ranges::any_of(extent, [](LONGLONG length) { return length < 1 || length > longest; }))
      throw Error(fmt::format("has {} axes, but frames have 2 or 3, each from 1 to {} long", rank, longest));
    using enum SampleType::Kind;
    const auto size = static_cast<Bytes>(std::abs(bits) / 8);
    return {.shape = {static_cast<std::size_t>(extent[2]), static_cast<std::size_t>(extent[1]),
                      static_cast<std::size_t>(extent[0])},
            .sample = {bits < 0    ? real
                       : bits == 8 ? unsigned_integer
                                   : signed_integer,
                       size, size > 1 && std::endian::native == std::endian::little},
            .offset = static_cast<Bytes>(start),
            .packing = {number("BSCALE", 1), number("BZERO", 0)},
            .record = {.count_time = number("EXPOSURE", number("EXPTIME", NAN))}};
  }

 private:
  struct Closer {
    void operator()(fitsfile* file) const {
      int ignored = 0;
      fits_close_file(file, &ignored);
    }
  };

  void check() const {
    if (status_ == 0) return;
    std::array<char, FLEN_STATUS> text{};
    fits_get_errstatus(status_, text.data());
    fits_clear_errmsg();
    throw Error(fmt::format("cannot be read as FITS: {}", text.data()));
  }

  bool is_at_image() {
    int kind = 0;
    int rank = 0;
    fits_get_hdu_type(file_.get(), &kind, &status_);
    if (kind == IMAGE_HDU) fits_get_img_dim(file_.get(), &rank, &status_);
    return rank > 0;
  }

  double number(const char* keyword, double otherwise) const {
    double value = 0;
    int status = 0;
    return fits_read_key(file_.get(), TDOUBLE, keyword, &value, nullptr, &status) == 0 ? value : otherwise;
  }

  std::unique_ptr<fitsfile, Closer> file_;
  int status_ = 0;
};

}  // namespace

PlainImage read_fits_header(const std::filesystem::path& file) {
  // Not every build of the library may be called from several threads.
  static std::mutex mutex;
  std::unique_lock lock(mutex, std::defer_lock);
  if (fits_is_reentrant() == 0) lock.lock();
  return FitsFile(file).image();
}

}  // namespace sinoflow::inline formats
