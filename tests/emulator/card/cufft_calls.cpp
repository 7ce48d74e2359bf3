// cuFFT, by FFTW in double precision. It does all the harm that cuFFT's manual allows.
#include <cufft.h>
#include <fftw3.h>
#include <fmt/format.h>

#include <array>
#include <complex>

#include "runtime/device/cuda/cufft_library.cuh"
#include "tests/emulator/card/driver.hpp"

using namespace sinoflow;
using namespace sinoflow::emulator;

namespace {

using Complex = std::complex<double>;

struct Refusal {
  cufftResult status;
  std::string cause;
};

struct Shape {
  cufftType type = CUFFT_C2C;
  std::size_t height = 0;
  std::size_t length = 0;
  std::size_t count = 0;

  std::size_t bins() const { return type == CUFFT_C2C ? length : length / 2 + 1; }
  Bytes real_bytes() const { return count * height * length * sizeof(float); }
  Bytes complex_bytes() const { return count * height * bins() * sizeof(float2); }
  Bytes input_bytes() const { return type == CUFFT_R2C ? real_bytes() : complex_bytes(); }
  Bytes output_bytes() const { return type == CUFFT_C2R ? real_bytes() : complex_bytes(); }

  /// A guess: one copy of the spectrum, and more where a large prime factor calls for Bluestein's algorithm.
  Bytes work_bytes() const {
    std::size_t rest = height * length;
    for (std::size_t factor = 2; factor <= 127; ++factor) {
      while (rest % factor == 0) rest /= factor;
    }
    return complex_bytes() * (rest == 1 ? 1 : 4);
  }
};

struct Plan {
  Shape shape;
  bool allocates = true;
  void* work_area = nullptr;
  cudaStream_t stream = nullptr;
};

/// Guarded by the driver's lock.
std::map<cufftHandle, Plan>& plans() {
  static auto* const all = new std::map<cufftHandle, Plan>;
  return *all;
}

/// cuFFT's result is undefined unless the first and the last column are Hermitian in themselves. FFTW ignores
/// the part that is not, so it is turned into one that shows.
void expose_asymmetry(const Shape& shape, std::vector<Complex>& spectrum) {
  const std::vector<Complex> given = spectrum;
  for (std::size_t column = 0; column < shape.bins(); ++column) {
    if (column != 0 && 2 * column != shape.length) continue;
    for (std::size_t line = 0; line < shape.height; ++line) {
      const std::size_t bin = line * shape.bins() + column;
      const std::size_t mirror = (shape.height - line) % shape.height * shape.bins() + column;
      spectrum[bin] += Complex(0, -0.5) * (given[bin] - std::conj(given[mirror]));
    }
  }
}

void transform(const Shape& shape, const float* input, float* output, int direction) {
  std::vector<double> reals(shape.type == CUFFT_C2C ? 0 : shape.height * shape.length);
  std::vector<Complex> spectrum(shape.height * shape.bins());
  auto* const bins = reinterpret_cast<fftw_complex*>(spectrum.data());
  const int height = static_cast<int>(shape.height);
  const int length = static_cast<int>(shape.length);
  // The same bits, wherever the vectors happen to lie.
  constexpr unsigned flags = FFTW_ESTIMATE | FFTW_UNALIGNED;
  fftw_plan plan = shape.type == CUFFT_R2C   ? fftw_plan_dft_r2c_2d(height, length, reals.data(), bins, flags)
                   : shape.type == CUFFT_C2R ? fftw_plan_dft_c2r_2d(height, length, bins, reals.data(), flags)
                                             : fftw_plan_dft_2d(height, length, bins, bins, direction, flags);
  const std::span parts(reinterpret_cast<double*>(bins), 2 * spectrum.size());
  const std::span from = shape.type == CUFFT_R2C ? std::span(reals) : parts;
  const std::span to = shape.type == CUFFT_C2R ? std::span(reals) : parts;
  for (std::size_t index = 0; index < shape.count; ++index) {
    std::copy_n(input + index * from.size(), from.size(), from.begin());
    if (shape.type == CUFFT_C2R) expose_asymmetry(shape, spectrum);
    fftw_execute(plan);
    std::copy(to.begin(), to.end(), output + index * to.size());
  }
  fftw_destroy_plan(plan);
}

/// A status has no room for a cause, so that goes to the standard error.
cufftResult fft_call(const Action& action, cudaError_t (*make_call)(const Action&) = call) {
  Refusal refusal{CUFFT_EXEC_FAILED};
  try {
    const cudaError_t status = make_call(action);
    if (status == cudaSuccess) return CUFFT_SUCCESS;
    if (status != cudaErrorInvalidValue) return CUFFT_EXEC_FAILED;
    refusal = {CUFFT_INVALID_VALUE, cudaGetErrorString(status)};
  } catch (const Refusal& thrown) {
    refusal = thrown;
  }
  fmt::print(stderr, "emulated cuFFT: {}\n", refusal.cause);
  return refusal.status;
}

Plan& plan_of(cufftHandle handle) {
  if (!plans().contains(handle)) throw Refusal{CUFFT_INVALID_PLAN, "there is no such plan"};
  return plans().at(handle);
}

struct Area {
  const void* start;
  Bytes size;
  const char* name;

  const void* end() const { return static_cast<const std::byte*>(start) + size; }
};

void check_apart(const Area& a, const Area& b) {
  if (a.start < b.end() && b.start < a.end())
    throw Refusal{CUFFT_INVALID_VALUE, fmt::format("{} overlaps {}", a.name, b.name)};
}

cufftResult execute(cufftHandle handle, cufftType type, void* input, void* output, int direction) {
  return fft_call([&](Driver& driver) {
    const Plan& plan = plan_of(handle);
    const Shape& shape = plan.shape;
    if (shape.count == 0 || shape.type != type)
      throw Refusal{CUFFT_INVALID_PLAN, "the plan is not for this kind of transform"};
    if (plan.work_area == nullptr) throw Refusal{CUFFT_NO_WORKSPACE, "the plan has no work area"};
    if (std::abs(direction) != 1) throw Refusal{CUFFT_INVALID_VALUE, "there is no such direction"};
    const Area from{input, shape.input_bytes(), "the input"};
    const Area to{output, shape.output_bytes(), "the output"};
    const Area work{plan.work_area, shape.work_bytes(), "the work area"};
    for (const Area& area : {from, to, work}) {
      driver.memory.check_range(area.start, area.size, area.name);
      if (reinterpret_cast<std::uintptr_t>(area.start) % sizeof(float2) != 0)
        throw Refusal{CUFFT_INVALID_VALUE, fmt::format("{} is not aligned to 8 bytes", area.name)};
    }
    if (type != CUFFT_C2C || input != output) check_apart(from, to);
    check_apart(from, work);
    check_apart(to, work);

    const auto run = [plan, input, output, direction] {
      std::memset(plan.work_area, poison, plan.shape.work_bytes());
      transform(plan.shape, static_cast<const float*>(input), static_cast<float*>(output), direction);
      if (plan.shape.type != CUFFT_C2C) std::memset(input, poison, plan.shape.input_bytes());
    };
    driver.queue_launch(plan.stream, {run, {input, output, plan.work_area, &plan}});
  });
}

}  // namespace

cufftResult cufftCreate(cufftHandle* handle) {
  return fft_call([&](Driver&) {
    static cufftHandle made = 0;
    *handle = ++made;
    plans().emplace(*handle, Plan{});
  });
}

cufftResult cufftDestroy(cufftHandle handle) {
  const auto destroy = [&](Driver& driver) {
    driver.expect_unused(std::as_bytes(std::span(&plan_of(handle), 1)), "a plan that is destroyed");
    plans().erase(handle);
  };
  return fft_call(destroy, releasing_call);
}

cufftResult cufftSetAutoAllocation(cufftHandle handle, int allocates) {
  return fft_call([&](Driver&) { plan_of(handle).allocates = allocates != 0; });
}

// Without layouts, cuFFT too ignores the strides and distances.
cufftResult cufftMakePlanMany64(cufftHandle handle, int rank, long long* sizes, long long* input_layout,
                                long long /*input_stride*/, long long /*input_distance*/,
                                long long* output_layout, long long /*output_stride*/,
                                long long /*output_distance*/, cufftType type, long long count,
                                std::size_t* work_bytes) {
  return fft_call([&](Driver&) {
    Plan& plan = plan_of(handle);
    if (plan.shape.count != 0) throw Refusal{CUFFT_INVALID_PLAN, "the plan has been made already"};
    if (plan.allocates)
      throw Refusal{CUFFT_NOT_SUPPORTED, "a work area of its own would be outside the budget"};
    if (rank < 1 || rank > 2 || input_layout != nullptr || output_layout != nullptr) {
      throw Refusal{CUFFT_NOT_SUPPORTED, "only packed transforms in one or two dimensions are emulated"};
    }
    if (count < 1 || sizes[0] < 1 || sizes[rank - 1] < 1)
      throw Refusal{CUFFT_INVALID_SIZE, "a size is below 1"};
    plan.shape = {type, static_cast<std::size_t>(rank == 2 ? sizes[0] : 1),
                  static_cast<std::size_t>(sizes[rank - 1]), static_cast<std::size_t>(count)};
    *work_bytes = plan.shape.work_bytes();
  });
}

cufftResult cufftSetWorkArea(cufftHandle handle, void* work_area) {
  return fft_call([&](Driver&) { plan_of(handle).work_area = work_area; });
}

cufftResult cufftSetStream(cufftHandle handle, cudaStream_t stream) {
  return fft_call([&](Driver&) { plan_of(handle).stream = stream; });
}

cufftResult cufftExecR2C(cufftHandle handle, cufftReal* input, cufftComplex* output) {
  return execute(handle, CUFFT_R2C, input, output, CUFFT_FORWARD);
}

cufftResult cufftExecC2R(cufftHandle handle, cufftComplex* input, cufftReal* output) {
  return execute(handle, CUFFT_C2R, input, output, CUFFT_INVERSE);
}

cufftResult cufftExecC2C(cufftHandle handle, cufftComplex* input, cufftComplex* output, int direction) {
  return execute(handle, CUFFT_C2C, input, output, direction);
}

const cuda::CufftLibrary& cuda::cufft_library() {
  static constexpr CufftLibrary library{cufftCreate,         cufftDestroy,     cufftSetAutoAllocation,
                                        cufftMakePlanMany64, cufftSetWorkArea, cufftSetStream,
                                        cufftExecR2C,        cufftExecC2R,     cufftExecC2C};
  return library;
}
