#!/usr/bin/env python3
"""Compare the algorithms of `reconstruct` on analytic samples that are seen in few noisy views.

An error is the L2 distance from the sample within the view, relative to the sample. The status is 1 if tv is
not the best on each scan that has fewer views than columns.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import h5py  # type: ignore[import-untyped]
import numpy as np
from harness.hard_scan import Floats, HardScan

HERE = Path(__file__).resolve().parent
COLUMNS = 512
ALGORITHMS = {
    "fourier": "algorithm: fourier",
    "fourier, hann": "algorithm: fourier, filter: hann",
    "cgls, 8": "algorithm: cgls, iterations: 8",
    "cgls, 15": "algorithm: cgls, iterations: 15",
    "sirt": "algorithm: sirt",
    "tv": "algorithm: tv",
}
PIPELINE = """
- {{method: standard_tomo, module_path: httomo.data.hdf.loaders}}
- {{method: flat_field, module_path: sinoflow.methods}}
- {{method: reconstruct, module_path: sinoflow.methods, id: volume, parameters: {{center: {}, {}}}}}
"""


def sample(kind: str, radius: float) -> Floats:
    """A cylinder with grains and pores, with a fine texture, or with grains and two pieces of metal."""
    random = np.random.default_rng(1)
    count, largest, contrast = (4000, 0.04, 0.12) if kind == "texture" else (60, 0.12, 0.6)
    sizes = radius * largest * random.uniform(0.15, 1, count)
    places = (radius - sizes) * np.sqrt(random.random(count)) * np.exp(2j * np.pi * random.random(count))
    discs = [
        (0, 0, radius, 1),
        *zip(places.real, places.imag, sizes, contrast * random.uniform(-1, 1.5, count), strict=True),
    ]
    if kind == "metal":
        discs += [(0.3 * radius, 0, 0.06 * radius, 20), (-0.2 * radius, 0.4 * radius, 0.04 * radius, 20)]
    return np.array([[x, y, 0, size, 1e6, 0.6 * value / radius] for x, y, size, value in discs])


def scan_of(
    kind: str, views: int, photons: float, span: float = 180, axis: float = 252.3, radius: float = 225
) -> HardScan:
    degrees = np.arange(views) * span / views
    return HardScan(1, 1, COLUMNS, degrees, degrees, axis, 0, sample(kind, radius), range(1), photons)


def error_of(program: Path, scan: HardScan, parameters: str, folder: Path) -> float:
    (folder / "pipeline.yaml").write_text(PIPELINE.format(scan.axis, parameters))
    with tempfile.TemporaryDirectory(dir=folder) as out:
        subprocess.run(
            [program, "run", "scan.h5", "pipeline.yaml", out], cwd=folder, check=True, capture_output=True
        )
        with h5py.File(next(Path(out).glob("*/volume-*.h5"))) as file:
            image = file["data"][:, 0]
    places = np.arange(COLUMNS) - COLUMNS // 2
    truth = scan.cut(0, COLUMNS)
    # The edges of the metal would outweigh all else.
    counts = (np.hypot(places, places[:, None]) < 0.47 * COLUMNS) & (truth < 5 * scan.bodies[0, 5])
    return float(np.linalg.norm((image - truth)[counts]) / np.linalg.norm(truth[counts]))


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--program", type=lambda text: Path(text).resolve(), default=HERE.parent / "build/sinoflow"
    )
    program = parser.parse_args().program
    scans = {
        f"{kind}, {views} views of {photons} photons": scan_of(kind, views, photons)
        for kind in ("grains", "texture", "metal")
        for views, photons in ((60, 10000), (180, 2000))
    }
    scans["texture, 800 views of 50000 photons"] = scan_of("texture", 800, 50000)
    print(f"| Sample | {' | '.join(ALGORITHMS)} |\n" + "| --- " * (1 + len(ALGORITHMS)) + "|")
    has_missed = False
    with tempfile.TemporaryDirectory() as name:
        for title, scan in scans.items():
            scan.write(Path(name) / "scan.h5")
            errors = {key: error_of(program, scan, words, Path(name)) for key, words in ALGORITHMS.items()}
            has_missed |= len(scan.degrees) < COLUMNS and errors["tv"] > min(errors.values())
            print(f"| {title} | {' | '.join(f'{error:.3f}' for error in errors.values())} |", flush=True)
    return int(has_missed)


if __name__ == "__main__":
    sys.exit(main())
