#!/usr/bin/env python3
"""Time each method through `run` on phantoms of odd sizes, and list them by their distance from their floors.

A time is the method's own in report.json, and the least of a few runs. Iterative methods take few iterations.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import yaml  # type: ignore[import-untyped, unused-ignore]
from harness.machine import processor_rates
from harness.work import PHASE_FILTERS, Volume, output_of, work_of

HERE = Path(__file__).resolve().parent
THREADS = 2
# They compute nothing, the disk sets their time, or another name has the same code.
LEFT_OUT = re.compile(r"data_reducer|save_to_|sinoflow.methods.find_center_360")
OF_COUNTS = {"normalize", "dark_flat_field_correction", "flat_field"}
OF_TRANSMISSION = {
    "minus_log",
    "normalize_bg",
    "normalize_roi",
    "remove_stripe_based_fitting",
    *PHASE_FILTERS,
}
OF_SLICES = {"remove_ring", "circ_mask", "total_variation_PD", "total_variation_ROF"}
OF_FULL_TURNS = {"find_center_360", "sino_360_to_180"}


def variants(module: str, method: str, scan: Volume) -> list[dict[str, Any]]:
    """The parameters of each run of a method."""
    centre: dict[str, Any] = {"center": scan.columns / 2 + 8}
    match method:
        case "reconstruct":
            direct = [centre | {"algorithm": name} for name in ("fourier", "fbp")]
            return direct + [centre | {"algorithm": name, "iterations": 3} for name in ("tv", "cgls", "sirt")]
        case "recon":
            return [centre | {"algorithm": name} for name in ("gridrec", "fbp", "sirt", "mlem")]
        case "FISTA3d_tomobar" | "ADMM3d_tomobar" | "OSEM3d_tomobar":
            return [centre | {"iterations": 1, "subsets_number": 4, "regularisation_iterations": 10}]
        case _ if module.endswith("algorithm"):
            return [centre | ({"iterations": 1} if method.startswith(("CGLS", "SIRT")) else {})]
        case "total_variation_PD" | "total_variation_ROF":
            return [{"iterations": 24}]
        case "median_filter" | "remove_outlier" if module.startswith("httomolibgpu"):
            return [{"kernel_size": size, "dif": 0.2 * (method == "remove_outlier")} for size in (3, 5, 7)]
        case "median_filter" | "remove_outlier" | "median_filter3d" | "remove_outlier3d" if module.startswith(
            "tomopy"
        ):
            return [{"size": size} | ({"dif": 0.2} if "outlier" in method else {}) for size in (3, 5)]
        case "remove_outlier" | "remove_outlier3d":
            return [{"dif": 0.2}]
        case "data_resampler":
            shape = [scan.angles * 2 // 3, scan.columns * 2 // 3]
            return [{"newshape": shape, "axis": 1, "interpolation": name} for name in ("linear", "cubic")]
        case "distortion_correction_proj_discorpy":
            lens = {"xcenter": scan.columns / 2, "ycenter": scan.rows / 2, "list_fact": [1, 1e-7, 1e-9]}
            return [lens | {"order": order} for order in (1, 3)]
        case "seam_blend_stitched_data":
            return [{"seam_index": scan.columns // 2, "overlap": 20}]
        case "sino_360_to_180":
            return [
                {"overlap": scan.columns // 3} | ({} if module.startswith("tomopy") else {"side": "left"})
            ]
        case "paganin_filter" if module == "sinoflow.methods":
            return [{"pixel_size": 1.28, "distance": 0.1, "energy": 53}]
        case "pad" | "downsample" | "upsample" | "circ_mask":
            return [{"axis": 1 if method == "circ_mask" else 2}]
    return [{}]


def pipeline_of(module: str, method: str, parameters: dict[str, Any], scan: Volume) -> list[dict[str, Any]]:
    def step(module: str, method: str, **parameters: object) -> dict[str, Any]:
        return {"module_path": module, "method": method, "parameters": parameters, "save_result": False}

    steps: list[dict[str, Any]] = [{"module_path": "httomo.data.hdf.loaders", "method": "standard_tomo"}]
    if method in OF_FULL_TURNS:
        angles = {"start_angle": 0, "stop_angle": 360, "angles_total": scan.angles}
        steps[0]["parameters"] = {"rotation_angles": {"user_defined": angles}}
    if method not in OF_COUNTS:
        steps.append(step("sinoflow.methods", "flat_field", minus_log=method not in OF_TRANSMISSION))
    if method in OF_SLICES:
        steps.append(step("sinoflow.methods", "reconstruct", center=scan.columns / 2 + 8))
    return [
        *steps,
        step(module, method, **parameters) | {"id": "timed"},
        step("httomo.methods", "calculate_stats"),
    ]


def time_method(program: Path, scan: Path, steps: list[dict[str, Any]]) -> tuple[float, dict[str, Any]]:
    """Its seconds, and its parameters with their defaults."""
    pipeline = scan.with_name("pipeline.yaml")
    pipeline.write_text(yaml.safe_dump(steps))
    with tempfile.TemporaryDirectory(dir=scan.parent) as out:
        flags = ["--output-folder-name", "run", "--device", "cpu", "--threads", str(THREADS)]
        subprocess.run(
            [program, "run", scan, pipeline, out, *flags], check=True, capture_output=True, text=True
        )
        report = json.loads(Path(out, "run/report.json").read_text())
        ran = yaml.safe_load(Path(out, "run/pipeline.yaml").read_text())
    methods = [each for section in report["sections"] for each in section["methods"]]
    seconds = sum(each["seconds"] for each in methods if each["id"] == "timed")
    return seconds, next(each.get("parameters") or {} for each in ran if each.get("id") == "timed")


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--program", type=lambda text: Path(text).resolve(), default=HERE.parent / "build/sinoflow")
    add("--shape", nargs=3, type=int, default=[1013, 37, 1409], metavar=("ANGLES", "ROWS", "COLUMNS"))
    add("--isa", choices=["avx512", "avx2", "portable"], help="default: the widest")
    add("--only", default="", metavar="REGEX", help="of the methods' full names")
    add("--repeats", type=int, default=2)
    options = parser.parse_args()
    if options.isa:
        os.environ["SINOFLOW_ISA"] = options.isa
    angles, height, columns = options.shape
    program, scan = options.program, Volume(angles, height, columns, value_bytes=4)
    operations, memory = processor_rates(program.with_name("machine_benchmarks"), THREADS)
    reference = subprocess.check_output([program, "methods", "--format", "markdown"], text=True)
    rows = []
    has_failed = False
    with tempfile.TemporaryDirectory(dir=program.parent) as folder:
        shape = [
            f"--{axis}={size}"
            for axis, size in zip(["angles", "rows", "columns"], options.shape, strict=True)
        ]
        path = Path(folder, "phantom.nxs")
        subprocess.check_output([program, "phantom", path, *shape])
        for module, method in re.findall(r"^## ([\w.]+)\.(\w+)$", reference, re.MULTILINE):
            if LEFT_OUT.search(f"{module}.{method}") or not re.search(options.only, f"{module}.{method}"):
                continue
            data = output_of("reconstruct", {}, scan, scan.columns) if method in OF_SLICES else scan
            for given in variants(module, method, scan):
                steps = pipeline_of(module, method, given, scan)
                try:
                    runs = [time_method(program, path, steps) for _ in range(options.repeats)]
                except subprocess.CalledProcessError as failure:
                    print(f"{module}.{method} failed: {failure.stderr}", file=sys.stderr)
                    has_failed = True
                    continue
                seconds, parameters = min(runs, key=lambda run: run[0])
                work = work_of(method, parameters, data, output_of(method, parameters, data, scan.columns))
                floor = max(work.memory_bytes / memory, work.operations / operations)
                telling = {"algorithm", "kernel_size", "size", "order", "interpolation"} & given.keys()
                name = " ".join([f"{module}.{method}", *(str(given[key]) for key in telling)])
                rows.append((seconds / floor, name, seconds, floor))
    print("| Method | ms | Floor | Ratio |\n| --- | --- | --- | --- |")
    for ratio, name, seconds, floor in sorted(rows, reverse=True):
        print(f"| {name} | {1e3 * seconds:.1f} | {1e3 * floor:.2f} | {ratio:.1f} |")
    return int(has_failed)


if __name__ == "__main__":
    sys.exit(main())
