#include <array>
#include <map>
#include <string>

#include "runtime/device/cuda/cufft_library.cuh"
#include "runtime/device/cuda/fft.cuh"

namespace sinoflow::inline runtime::inline cuda {
namespace {

constexpr Bytes work_alignment = 256;

void check_fft(cufftResult status, const char* action) {
  if (status == CUFFT_SUCCESS) return;
  throw DeviceError(std::string("cuFFT failed to ") + action + " (status " + std::to_string(status) + ")",
                    status == CUFFT_ALLOC_FAILED ? "Leave it more room, with a lower --max-gpu-memory." : "");
}

cufftType type_of(FftShape::Kind kind) {
  if (kind == FftShape::Kind::real_to_complex) return CUFFT_R2C;
  return kind == FftShape::Kind::complex_to_real ? CUFFT_C2R : CUFFT_C2C;
}

}  // namespace

Bytes Fft::scratch_bytes(const FftShape& shape) {
  // Only a plan knows, and making one takes milliseconds.
  static std::map<FftShape, Bytes> known;
  if (!known.contains(shape)) known.emplace(shape, Fft(shape).work_bytes_);
  return bytes_for<std::byte>(known.at(shape) + work_alignment);
}

Fft::Fft() { check_fft(cufft_library().create(&plan_), "create a plan"); }

Fft::Fft(const FftShape& shape) : Fft() {
  const CufftLibrary& library = cufft_library();
  check_fft(library.set_auto_allocation(plan_, 0), "leave the work area to us");
  std::array sizes{static_cast<long long>(shape.height), static_cast<long long>(shape.length)};
  const int rank = shape.height > 1 ? 2 : 1;
  check_fft(library.make_plan(plan_, rank, sizes.data() + 2 - rank, nullptr, 1, 0, nullptr, 1, 0,
                              type_of(shape.kind), static_cast<long long>(shape.count), &work_bytes_),
            "make a plan");
}

Fft::~Fft() {
  // Queued transforms use the plan's tables. An error here has been reported, or will be at the next call.
  cudaDeviceSynchronize();
  cufft_library().destroy(plan_);
}

void Fft::prepare(Arena scratch, Stream& stream) const {
  std::byte* const start = scratch.take<std::byte>(work_bytes_ + work_alignment).data();
  const auto address = reinterpret_cast<std::uintptr_t>(start);
  check_fft(cufft_library().set_work_area(plan_, start + (round_up(address, work_alignment) - address)),
            "take its work area");
  check_fft(cufft_library().set_stream(plan_, native(stream)), "take its stream");
}

void Fft::forward(float* input, float2* output, Arena scratch, Stream& stream) const {
  prepare(scratch, stream);
  check_fft(cufft_library().real_to_complex(plan_, input, output), "transform");
}

void Fft::inverse(float2* input, float* output, Arena scratch, Stream& stream) const {
  prepare(scratch, stream);
  check_fft(cufft_library().complex_to_real(plan_, input, output), "transform");
}

void Fft::forward(float2* input, float2* output, Arena scratch, Stream& stream) const {
  prepare(scratch, stream);
  check_fft(cufft_library().complex_to_complex(plan_, input, output, CUFFT_FORWARD), "transform");
}

void Fft::inverse(float2* input, float2* output, Arena scratch, Stream& stream) const {
  prepare(scratch, stream);
  check_fft(cufft_library().complex_to_complex(plan_, input, output, CUFFT_INVERSE), "transform");
}

}  // namespace sinoflow::inline runtime::inline cuda
