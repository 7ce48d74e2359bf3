#include "formats/images/jpeg_encoder.hpp"

#include <array>
#include <csetjmp>
#include <cstdio>
#include <vector>

// After <cstdio>, which it needs and does not include.
#include <jpeglib.h>

#include "formats/images/codec_relay.hpp"

namespace sinoflow::inline formats {
namespace {

constexpr Bytes jpeg_chunk_size = 64_KiB;
constexpr Bytes jpeg_library_state = 64_KiB;

class JpegEncoder {
 public:
  explicit JpegEncoder(CodecRelay& relay) : relay_(relay), chunk_(jpeg_chunk_size) {
    state_.client_data = this;
    state_.err = jpeg_std_error(&errors_);
    errors_.error_exit = on_error;
    errors_.output_message = [](j_common_ptr /*state*/) {};
    destination_.init_destination = [](j_compress_ptr state) { of(state).start_chunk(); };
    destination_.empty_output_buffer = [](j_compress_ptr state) -> boolean {
      of(state).hand_over(jpeg_chunk_size);
      return TRUE;
    };
    destination_.term_destination = [](j_compress_ptr state) {
      of(state).hand_over(jpeg_chunk_size - state->dest->free_in_buffer);
    };
  }
  JpegEncoder(const JpegEncoder&) = delete;
  JpegEncoder& operator=(const JpegEncoder&) = delete;
  ~JpegEncoder() { jpeg_destroy_compress(&state_); }

  /// libjpeg fails by a long jump, so nothing here may need a destructor.
  bool try_to_encode(const Image& image, int quality) {
    if (setjmp(escape_) != 0) return false;
    jpeg_create_compress(&state_);
    state_.dest = &destination_;
    state_.image_width = image.width;
    state_.image_height = image.height;
    state_.input_components = 1;
    state_.in_color_space = JCS_GRAYSCALE;
    jpeg_set_defaults(&state_);
    jpeg_set_quality(&state_, quality, TRUE);
    jpeg_start_compress(&state_, TRUE);
    for (std::size_t row = 0; row < image.height; ++row) {
      // The library only reads it.
      auto* line = reinterpret_cast<JSAMPLE*>(const_cast<std::byte*>(image.pixels + row * image.row_bytes()));
      jpeg_write_scanlines(&state_, &line, 1);
    }
    jpeg_finish_compress(&state_);
    return true;
  }

 private:
  template <class State>
  static JpegEncoder& of(State* state) {
    return *static_cast<JpegEncoder*>(state->client_data);
  }

  [[noreturn]] static void on_error(j_common_ptr state) {
    std::array<char, JMSG_LENGTH_MAX> message{};
    state->err->format_message(state, message.data());
    of(state).relay_.note(message.data());
    std::longjmp(of(state).escape_, 1);
  }

  void start_chunk() {
    destination_.next_output_byte = chunk_.data();
    destination_.free_in_buffer = chunk_.size();
  }

  void hand_over(Bytes size) {
    if (!relay_.pass_on(chunk_.data(), size)) std::longjmp(escape_, 1);
    start_chunk();
  }

  CodecRelay& relay_;
  std::vector<JOCTET> chunk_;
  jpeg_compress_struct state_{};
  jpeg_error_mgr errors_{};
  jpeg_destination_mgr destination_{};
  std::jmp_buf escape_{};
};

}  // namespace

EncodingCost jpeg_cost(const Image& image) {
  // At the best quality, pure noise takes 1.6 bytes a pixel.
  return {.possible = image.width <= JPEG_MAX_DIMENSION && image.height <= JPEG_MAX_DIMENSION,
          .file = 2 * round_up(image.width, DCTSIZE) * round_up(image.height, DCTSIZE) + 2_KiB,
          .memory = jpeg_library_state + jpeg_chunk_size + 2 * DCTSIZE * image.row_bytes()};
}

void encode_jpeg(const Image& image, int quality, ByteOutput output) {
  CodecRelay relay(output);
  JpegEncoder encoder(relay);
  if (!encoder.try_to_encode(image, quality)) relay.fail("JPEG");
}

}  // namespace sinoflow::inline formats
