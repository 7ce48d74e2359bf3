// For *.simd.cpp files alone.
#pragma once

#include "kernels/fft/lane_fft.hpp"
#include "kernels/projectors/fourier_kernels.hpp"

namespace sinoflow::inline kernels::SINOFLOW_ISA {

/// Spreads the samples over a strip of grid rows. Lane `row * batch.depth + slice` of the result's element n
/// is the cell of frequency n, modulo the grid. `buffer` holds `plan.strip_margin()` elements more than that.
Complex* fill_strip(const FourierPlan& plan, const FourierBatch& batch, std::size_t first_row,
                    Complex* buffer);

}  // namespace sinoflow::inline kernels::SINOFLOW_ISA
