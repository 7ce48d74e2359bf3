"""Count the work of each method: the bytes that it moves through memory, and its operations.

An operation is a multiply-add, a minimum or a maximum in one 32-bit lane. The counts are those of the plain
algorithm, without padding, halos, address arithmetic or shuffles.
"""

from dataclasses import dataclass, replace
from math import ceil, log2
from typing import Any

FOURIER = {"recon", "reconstruct", "LPRec", "LPRec3d_tomobar"}
DIRECT = {"FBP", "FBP2d_astra", "FBP3d_tomobar"}
ITERATIVE = {"CGLS", "SIRT", *(f"{name}3d_tomobar" for name in ("CGLS", "SIRT", "FISTA", "ADMM", "OSEM"))}
RECONSTRUCTIONS = FOURIER | DIRECT | ITERATIVE
PHASE_FILTERS = {
    "retrieve_phase",
    *(f"paganin_filter{kind}" for kind in ("", "_tomopy", "_savu", "_savu_legacy")),
}
# For each voxel and iteration: a gradient, its length, and a divergence.
VARIATION = 24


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
    if method in {"rescale_to_int", "rescale"}:
        return replace(data, value_bytes=parameters["bits"] // 8)
    if method in {"normalize", "dark_flat_field_correction", "flat_field", *PHASE_FILTERS}:
        return replace(data, value_bytes=4)
    if method in {"pad", "upsample"}:
        return replace(data, columns=round(data.columns * (2 if method == "upsample" else 2**0.5)))
    return data


def reconstruction(method: str, parameters: dict[str, Any], data: Volume, result: Volume) -> float:
    fourier = data.rows * fourier_slice(data.angles, data.columns, result.columns)
    direct = result.values * data.angles * 2  # Linear interpolation: two for each voxel and angle.
    algorithm = parameters.get("algorithm")
    iterations: int = parameters.get("iterations") or parameters.get("num_iter") or 1
    if method == "reconstruct" and algorithm in {"tv", "sirt", "cgls"}:
        # The grid is 1.25 times as wide as the result.
        smoothing = 16 * VARIATION * result.values if algorithm == "tv" else 0
        return iterations * 1.25**2 * (2 * fourier + smoothing)
    if method in ITERATIVE or algorithm in {"sirt", "mlem"}:
        smoothings: int = parameters.get("subsets_number", 0) * parameters.get("regularisation_iterations", 0)
        # The weights, or the first gradient, cost about one iteration more.
        return (iterations + 1) * 2 * direct + iterations * smoothings * VARIATION * result.values
    return direct if method in DIRECT or algorithm == "fbp" else fourier


def operations_per_value(method: str, parameters: dict[str, Any], data: Volume) -> float:
    """A median takes one operation for each value in its window."""
    sliding = parameters.get("size") or 21
    match method:
        case "remove_outlier" | "median_filter" | "remove_outlier3d" | "median_filter3d":
            is_cube = "kernel_size" in parameters or method.endswith("3d")
            side = parameters.get("kernel_size") or parameters["size"]
            return float(side ** (3 if is_cube else 2) * data.value_bytes / 4)
        case (
            "remove_stripe_based_sorting"
            | "remove_large_stripe"
            | "remove_dead_stripe"
            | "remove_stripe_based_interpolation"
        ):
            return sorting(data.angles) + sliding
        case "remove_all_stripe":
            return float(sorting(data.angles) + parameters["la_size"] + parameters["sm_size"])
        case "remove_stripe_based_filtering":
            return sorting(data.angles) + sliding + 2 * real_fft(data.angles) / data.angles
        case "remove_stripe_based_fitting" | "raven_filter" | "remove_stripe_fw":
            return 2 * real_fft(data.angles * data.columns) / (data.angles * data.columns)
        case "remove_ring":  # A median across the rings, and a mean along them, between two resamplings.
            return float(2 * parameters["rwidth"] + 16)
        case "total_variation_PD" | "total_variation_ROF":
            return float(parameters["iterations"] * VARIATION)
        case "gaussian_filter":
            return float(2 * (8 * parameters["sigma"] + 1))
        case "distortion_correction_proj_discorpy":
            return float((parameters["order"] + 1) ** 2 + 8 * (parameters["order"] // 2))
        case _ if method in PHASE_FILTERS:
            return 2 * real_fft(data.rows * data.columns) / (data.rows * data.columns)
    return 2


def work_of(method: str, parameters: dict[str, Any], data: Volume, result: Volume) -> Work:
    one_pass = data.size + result.size
    sinogram = data.angles * data.columns
    match method:
        case "minus_log":  # A polynomial of 8 terms, on values that the step before left in the cache.
            return Work(0, data.values * 8)
        case "calculate_stats":  # The minimum, the maximum and the sum, likewise.
            return Work(0, data.values * 3)
        case (
            "find_center_vo" | "find_center_360"
        ):  # One transform of one sinogram joined to its mirror image.
            return Work(data.size / data.rows, real_fft(2 * sinogram))
        case "find_center_pc":
            return Work(2 * data.size / data.angles, 3 * real_fft(data.rows * data.columns))
        case _ if method in RECONSTRUCTIONS:
            return Work(one_pass, reconstruction(method, parameters, data, result))
    return Work(one_pass, data.values * operations_per_value(method, parameters, data))
