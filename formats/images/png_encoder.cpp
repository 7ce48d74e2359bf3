#include "formats/images/png_encoder.hpp"

#include <png.h>
#include <zlib.h>

#include <csetjmp>
#include <new>

#include "formats/images/codec_relay.hpp"

namespace sinoflow::inline formats {
namespace {

constexpr Bytes png_chunk_size = 64_KiB;
/// zlib's state with its default window and hash table, and libpng's own.
constexpr Bytes png_library_state = 288_KiB;

[[noreturn]] void on_error(png_structp png, png_const_charp message) {
  static_cast<CodecRelay*>(png_get_error_ptr(png))->note(message);
  png_longjmp(png, 1);
}

void on_warning(png_structp /*png*/, png_const_charp /*message*/) {}
void on_flush(png_structp /*png*/) {}

void on_write(png_structp png, png_bytep bytes, std::size_t size) {
  if (!static_cast<CodecRelay*>(png_get_io_ptr(png))->pass_on(bytes, size))
    png_error(png, "the output failed");
}

struct PngState {
  explicit PngState(CodecRelay& relay)
      : png(png_create_write_struct(PNG_LIBPNG_VER_STRING, &relay, on_error, on_warning)),
        info(png_create_info_struct(png)) {}
  PngState(const PngState&) = delete;
  PngState& operator=(const PngState&) = delete;
  ~PngState() { png_destroy_write_struct(&png, &info); }

  png_structp png;
  png_infop info;
};

/// libpng fails by a long jump, so nothing here may need a destructor.
bool try_to_encode(png_structp png, png_infop info, const Image& image, CodecRelay& relay) {
  if (setjmp(png_jmpbuf(png)) != 0) return false;
  png_set_write_fn(png, &relay, on_write, on_flush);
  png_set_compression_buffer_size(png, png_chunk_size);
  // Noisy slices repeat nothing but runs, such as the mask: a search for longer matches is slow and in vain.
  png_set_filter(png, PNG_FILTER_TYPE_BASE, PNG_FILTER_SUB);
  png_set_compression_strategy(png, Z_RLE);
  png_set_IHDR(png, info, image.width, image.height, 8, PNG_COLOR_TYPE_GRAY, PNG_INTERLACE_NONE,
               PNG_COMPRESSION_TYPE_BASE, PNG_FILTER_TYPE_BASE);
  png_write_info(png, info);
  for (std::size_t row = 0; row < image.height; ++row) {
    png_write_row(png, reinterpret_cast<png_const_bytep>(image.pixels + row * image.row_bytes()));
  }
  png_write_end(png, nullptr);
  return true;
}

}  // namespace

EncodingCost png_cost(const Image& image) {
  const Bytes filtered = image.height * (image.row_bytes() + 1);
  return {.possible = image.width <= PNG_USER_WIDTH_MAX && image.height <= PNG_USER_HEIGHT_MAX,
          .file = filtered + filtered / 128 + 1_KiB,
          .memory = png_library_state + png_chunk_size + 2 * image.row_bytes()};
}

void encode_png(const Image& image, ByteOutput output) {
  CodecRelay relay(output);
  const PngState state(relay);
  if (state.info == nullptr) throw std::bad_alloc();
  if (!try_to_encode(state.png, state.info, image, relay)) relay.fail("PNG");
}

}  // namespace sinoflow::inline formats
