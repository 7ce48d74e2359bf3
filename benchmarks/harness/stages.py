"""Set each stage of a run beside its floor: the time that its work takes at the machine's best rates."""

from dataclasses import dataclass

from harness.machine import Rates
from harness.runs import OwnRun
from harness.work import Volume, output_of, work_of


@dataclass
class Floor:
    seconds: float
    limit: str


@dataclass
class Stage:
    name: str
    seconds: float
    floor: Floor


def longest(**seconds: float) -> Floor:
    limit = max(seconds, key=lambda name: seconds[name])
    return Floor(seconds[limit], limit)


def stages_of(run: OwnRun, data: Volume, rates: Rates, scan_disk_bytes: int) -> list[Stage]:
    """The whole run, then each section followed by its parts. A cached scan has no `scan_disk_bytes`."""
    stages = []
    total = 0.0
    from_disk, from_memory = scan_disk_bytes, 0 if scan_disk_bytes else data.size
    for index, section in enumerate(run.report["sections"]):
        methods = []
        computing = 0.0
        to_disk = saved = 0
        for step in section["methods"]:
            name, parameters = step["method"], run.parameters.get(step["id"], {})
            result = output_of(name, parameters, data, run.slice_side)
            if name == "save_to_images":
                to_disk += data.size
                floor = Floor(data.size / rates.disk_write_bytes, "disk")
            else:
                work = work_of(name, parameters, data, result)
                floor = longest(
                    memory=work.memory_bytes / rates.memory_bytes,
                    arithmetic=work.operations / rates.operations,
                )
                computing += floor.seconds
            methods.append(Stage(f"  {name}", step["seconds"], floor))
            if step["id"] in run.saved_bytes:
                saved = run.saved_bytes[step["id"]]
                to_disk += saved
            data = result

        store = run.plan["sections"][index]["store"] or {"kind": None, "memory_bytes": 0}
        to_disk += section["spilled_bytes"]
        disk_in, disk_out = from_disk / rates.disk_read_bytes, to_disk / rates.disk_write_bytes
        # A copy reads and writes each byte.
        copy_in, copy_out = (
            2 * from_memory / rates.memory_bytes,
            2 * store["memory_bytes"] / rates.memory_bytes,
        )
        # The disk works beside the cores, but copies take the cores' time.
        whole = longest(cores=copy_in + computing + copy_out, disk=disk_in + disk_out)
        total += whole.seconds
        stages += [
            Stage(f"section {index + 1}, by {section['pattern']}", section["seconds"], whole),
            Stage("  reading, meanwhile", section["reading_seconds"], longest(memory=copy_in, disk=disk_in)),
            *methods,
            Stage(
                "  writing, meanwhile", section["writing_seconds"], longest(memory=copy_out, disk=disk_out)
            ),
        ]
        from_disk = saved if store["kind"] == "saved_result" else section["spilled_bytes"]
        from_memory = store["memory_bytes"]
    return [Stage("whole run", run.usage.seconds, Floor(total, "")), *stages]
