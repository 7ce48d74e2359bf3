"""Count the work of each method: the bytes that it moves through memory, and its operations.

An operation is a multiply-add, a minimum or a maximum in one 32-bit lane. The counts are those of the plain
algorithm, without padding, halos, address arithmetic or shuffles.
"""

from dataclasses import dataclass, replace
from math import ceil, log2
from typing import Any

RECONSTRUCTIONS = {"recon", "LPRec", "LPRec3d_tomobar", "FBP", "FBP3d_tomobar"}
PHASE_FILTERS = {"paganin_filter", "paganin_filter_tomopy", "retrieve_phase"}


@dataclass(frozen=True)
class Volume:
    angles: int
    rows: int
    columns: int
    value_bytes: int

    @property
    def values(self) -> int:
        return self.angles * self.rows * self.columns

    @property
    def size(self) -> int:
        return self.values * self.value_bytes


@dataclass
class Work:
    memory_bytes: float
    operations: float


def real_fft(length: float) -> float:
    """The customary 2.5 n log2 n additions and multiplications, at two to an operation."""
    return 1.25 * length * log2(length)


def sorting(length: int) -> float:
    """For each value: one operation at each level of a bitonic network."""
    depth = ceil(log2(length))
    return depth * (depth + 1) / 2


def fourier_slice(angles: int, columns: int, side: int) -> float:
    """Transform each line, spread each complex bin over 4 x 4 cells, and transform a grid of 1.25 sides."""
    length = 2 ** ceil(log2(columns))
    return float(angles * real_fft(length) + angles * length / 2 * 2 * 16 + real_fft((1.25 * side) ** 2))


def output_of(method: str, parameters: dict[str, Any], data: Volume, side: int) -> Volume:
    if method in RECONSTRUCTIONS:
        return Volume(side, data.rows, side, 4)
    if method == "rescale_to_int":
        return replace(data, value_bytes=parameters["bits"] // 8)
    if method in {"normalize", "dark_flat_field_correction", *PHASE_FILTERS}:
        return replace(data, value_bytes=4)
    return data


def work_of(method: str, parameters: dict[str, Any], data: Volume, result: Volume) -> Work | None:
    """None for a method that has no count. A median takes one operation for each value in its window."""
    one_pass = data.size + result.size
    match method:
        case "remove_outlier" | "median_filter":
            window = (
                parameters["kernel_size"] ** 3 if "kernel_size" in parameters else parameters["size"] ** 2
            )
            return Work(one_pass, data.size / 4 * window)
        case "normalize" | "dark_flat_field_correction" | "rescale_to_int":
            return Work(one_pass, data.values * 2)
        case "minus_log":  # A polynomial of 8 terms, on values that the step before left in the cache.
            return Work(0, data.values * 8)
        case "calculate_stats":  # The minimum, the maximum and the sum, likewise.
            return Work(0, data.values * 3)
        case "find_center_vo":  # One transform of one sinogram joined to its mirror image.
            return Work(data.size / data.rows, real_fft(2 * data.angles * data.columns))
        case "remove_stripe_based_sorting":
            return Work(one_pass, data.values * (sorting(data.angles) + (parameters["size"] or 21)))
        case "remove_all_stripe":
            medians = parameters["la_size"] + parameters["sm_size"]
            return Work(one_pass, data.values * (sorting(data.angles) + medians))
        case "recon" | "LPRec" | "LPRec3d_tomobar":
            return Work(one_pass, data.rows * fourier_slice(data.angles, data.columns, result.columns))
        case "FBP" | "FBP3d_tomobar":  # Linear interpolation: two for each voxel and angle.
            return Work(one_pass, result.values * data.angles * 2)
        case _ if method in PHASE_FILTERS:
            return Work(one_pass, data.angles * 2 * real_fft(data.rows * data.columns))
    return None
