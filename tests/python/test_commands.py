"""plan, centre, reconstruct and run give what the command gives."""

import json
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import sinoflow
from helpers import (
    FLAT_FIELD,
    INSTRUMENT,
    LOADER,
    RECONSTRUCT,
    assert_same_bits,
    by_command,
    command,
    frames_in,
    message_of,
)


def test_a_run_has_the_commands_bits_and_report(scan):
    expected = by_command(scan, "standard", "--set=reconstruct.center=48.5").swapaxes(0, 1)
    done = sinoflow.run(
        scan, "standard", "out", max_memory="100M", threads=1, set={"reconstruct.center": np.float32(48.5)}
    )
    assert done.report == json.loads((done.folder / "report.json").read_text())
    assert (done.report["budget_bytes"], done.report["threads"]) == (100 << 20, 1)
    assert_same_bits(np.asarray(done.volume), expected)
    for ours, theirs in zip(
        *(sorted(folder.glob("*/*.tif")) for folder in (done.folder, Path("command"))), strict=True
    ):
        assert ours.read_bytes() == theirs.read_bytes()


@pytest.mark.parametrize(
    "options", [{}, {"frames_per_chunk": 0}, {"frames_per_chunk": 7, "compress_intermediate": True}]
)
def test_a_saved_volume_is_indexed_as_an_array_is(scan, options):
    volume, whole = sinoflow.run(scan, "fast", **options).volume, sinoflow.reconstruct(scan, "fast")
    assert (len(volume), volume.shape, volume.dtype) == (40, whole.shape, whole.dtype)
    keys = np.s_[
        20, -15, 5:30:4, ::-1, [20, 3], np.arange(40) > 18, (20, 30), (20, 30, 40), ..., (..., 50), 50:60
    ]
    for key in (
        *keys,
        np.s_[:, 40],
        np.s_[10:30, 20:60:3, -40],
        np.s_[20, ..., 50],
        np.s_[..., 1:30, 40, 40],
    ):
        assert np.shape(volume[key]) == np.shape(whole[key])
        np.testing.assert_array_equal(volume[key], whole[key])
    for key in (40, np.s_[:, [1, 2]], np.s_[1, 2, 3, 4]):
        with pytest.raises(IndexError):
            volume[key]


def test_a_volume_that_was_replaced_or_never_saved_is_refused(scan):
    first = sinoflow.run(scan, "fast", output_folder_name="same")
    sinoflow.run(scan, "fast", output_folder_name="same", set={"reconstruct.center": 40})
    with pytest.raises(sinoflow.Error, match="replaced"):
        first.volume[0]
    swept = sinoflow.run(scan, "fast", set={"reconstruct.center": "!Sweep [47, 48, 49]"})
    assert swept.report["sweep"]["values"] == [47, 48, 49]
    with pytest.raises(sinoflow.Error, match="saved no volume"):
        _ = swept.volume


@pytest.mark.parametrize(
    ("pipeline", "values"),
    [
        ("standard", {}),
        ("standard", {"reconstruct.tilt": 2, "reconstruct.center": 48}),
        ("iterative", {}),
        ("phase", INSTRUMENT),
    ],
)
def test_rows_are_those_of_the_whole_volume_and_nothing_is_written(scan, pipeline, values):
    flags = [f"--set={name}={value}" for name, value in values.items()]
    expected = by_command(scan, pipeline, *flags).swapaxes(0, 1)
    files = sorted(Path().rglob("*"))
    assert_same_bits(sinoflow.reconstruct(scan, pipeline, set=values), expected)
    for rows in (slice(17, 25), slice(None, 3), slice(-2, None), slice(30, 99), range(5, 6)):
        part = sinoflow.reconstruct(scan, pipeline, rows=rows, set=values)
        assert part.flags.c_contiguous
        if pipeline == "phase":
            np.testing.assert_allclose(part, expected[rows], rtol=0, atol=2e-4 * expected.max())
        else:
            assert_same_bits(part, expected[rows])
    assert sorted(Path().rglob("*")) == files


def test_reconstruct_goes_on_through_the_steps_after_the_reconstruction(scan):
    resize = {
        "method": "downsample",
        "module_path": "tomopy.misc.morph",
        "parameters": {"level": 1, "axis": 1},
    }
    steps = [LOADER, FLAT_FIELD, RECONSTRUCT | {"save_result": False}, resize | {"save_result": True}]
    expected = by_command(scan, steps).swapaxes(0, 1)
    assert_same_bits(sinoflow.reconstruct(scan, steps), expected)
    assert_same_bits(sinoflow.reconstruct(scan, steps, rows=slice(-5, -2)), expected[-5:-2])


def test_steps_may_be_functions_without_a_loader(scan):
    steps = [
        sinoflow.methods.flat_field,
        {"method": sinoflow.methods.tomopy.recon.algorithm.recon, "parameters": {"algorithm": "gridrec"}},
    ]
    written = {
        "method": "recon",
        "module_path": "tomopy.recon.algorithm",
        "parameters": {"algorithm": "gridrec"},
    }
    assert_same_bits(
        sinoflow.reconstruct(scan, steps), by_command(scan, [LOADER, FLAT_FIELD, written]).swapaxes(0, 1)
    )


def test_centre_and_plan_give_the_commands_json(scan):
    expected = json.loads(command("centre", scan, "--json", "--out", "a.png").stdout)
    assert sinoflow.centre(scan, out="a.png") == expected
    Path("a.png").unlink()
    assert sinoflow.centre(sinoflow.Scan(**frames_in(scan))) == expected | {"sheet": None}
    assert not list(Path().iterdir())

    plan = sinoflow.plan(scan, max_memory=2e8, ranks=2)
    assert (
        plan["sections"]
        == json.loads(
            command("plan", scan, "standard", "--json", "--max-memory=200000000", "--ranks=2").stdout
        )["sections"]
    )
    assert plan["budget_bytes"] == 2e8
    assert "Section 1 of 2" in str(plan)
    assert "<svg" in plan._repr_html_()


def test_a_refusal_has_the_commands_message(scan):
    with pytest.raises(sinoflow.Error) as refusal:
        sinoflow.run(scan, set={"reconstruct.centre": 3})
    assert str(refusal.value) == message_of(
        command("run", scan, "standard", ".", "--set=reconstruct.centre=3", status=1)
    )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"max_memory": "lots"}, "--max-memory: .*lots"),
        ({"max_memory": "33M", "pipeline": [FLAT_FIELD, RECONSTRUCT]}, r"the returned arrays +1.4 MiB"),
        ({"max_memory": "33M", "rows": slice(3, 5)}, "The least that will do"),
        ({"threads": 0}, "--threads"),
        ({"rows": 7}, r"slice\(7, 8\)"),
        ({"rows": slice(0, 9, 2)}, "without a step"),
        ({"rows": slice(40, 50)}, "none of the volume's rows 0 to 39"),
        ({"set": {"reconstruct.center": "4, 5"}}, 'is "4, 5"'),
        ({"set": {"reconstruct.center": object()}}, "holds a object"),
        ({"pipeline": [FLAT_FIELD]}, "reconstructs nothing"),
        (
            {"pipeline": [FLAT_FIELD, RECONSTRUCT | {"parameters": {"size": [1, 2]}}]},
            "^step 2: reconstruct: 'size'",
        ),
        ({"pipeline": [FLAT_FIELD, sinoflow.methods.minus_log, RECONSTRUCT]}, "flat_field at step 1"),
        ({"pipeline": [np.sqrt]}, "sqrt is no method"),
        ({"pipeline": [7]}, "step 1"),
    ],
)
def test_wrong_arguments_are_refused_with_the_cause(scan, arguments, cause):
    with pytest.raises(sinoflow.Error, match=cause):
        sinoflow.reconstruct(scan, **arguments)


def test_an_option_without_a_meaning_is_no_keyword(scan):
    with pytest.raises(TypeError, match="no keyword 'save_all'"):
        sinoflow.reconstruct(scan, save_all=True)


def test_a_warning_is_pythons_at_the_users_line(scan, capfd):
    with pytest.warns(UserWarning, match="--bits-sweep-images has no effect") as caught:
        sinoflow.run(scan, "fast", bits_sweep_images=8)
    assert caught[0].filename == __file__
    with warnings.catch_warnings(action="error"):
        sinoflow.reconstruct(scan)
    assert capfd.readouterr() == ("", "")


def test_timings_go_to_pythons_output(scan, capsys):
    sinoflow.run(scan, "fast", monitor="summary")
    assert "Waiting for input" in capsys.readouterr().out


def test_a_run_of_arrays_is_resumed_only_with_the_same_values(scan):
    arrays = frames_in(scan)
    first = sinoflow.run(sinoflow.Scan(**arrays), output_folder_name="same")
    arrays["projections"] = np.asfortranarray(arrays["projections"])
    assert (
        sinoflow.run(sinoflow.Scan(**arrays), output_folder_name="same", resume=True).report == first.report
    )
    arrays["flats"][-1, -1, -1] += 1
    with pytest.raises(sinoflow.Error, match="arrays hold other values"):
        sinoflow.run(sinoflow.Scan(**arrays), output_folder_name="same", resume=True)


def test_several_threads_may_call_at_once(scan):
    def volume(centre):
        return sinoflow.reconstruct(scan, "fast", set={"reconstruct.center": centre})

    with ThreadPoolExecutor(4) as pool:
        for centre, made in enumerate(pool.map(volume, range(44, 52)), 44):
            assert_same_bits(made, volume(centre))


def test_export_and_stitch_take_the_volumes_of_runs(scan):
    whole = sinoflow.run(scan, "fast", "out", set={"reconstruct.center": 48.75})
    parts = [
        sinoflow.run(
            scan, "fast", "out", set={"reconstruct.center": 48.75, "loader.preview.detector_y": rows}
        ).volume
        for rows in ({"stop": 20}, {"start": 20})
    ]
    joined = sinoflow.stitch(parts, "joined.h5", max_memory="100M")
    assert_same_bits(sinoflow.Volume(joined)[...], whole.volume[...])
    (small,) = sinoflow.export(whole.volume, "small.h5", bits=8, limits=(-0.01, 0.05), bin=2)
    assert (sinoflow.Volume(small).shape, sinoflow.Volume(small).dtype) == ((20, 48, 48), np.uint8)
    with pytest.raises(sinoflow.Error, match="exists already"):
        sinoflow.export(whole.volume, "small.h5")


def test_a_series_of_arrays_has_a_run_for_each_half_turn(scan):
    opened = sinoflow.open(scan)
    half = np.array([opened.projection(index) for index in range(90)])
    turns = sinoflow.Scan(np.concatenate([half, half[:, :, ::-1]]), np.arange(180) * 2.0)
    run = sinoflow.run(
        turns, "fast", "out", series=True, set={"reconstruct.center": 48, "flat_field.air": 3e4}
    )
    first, second = (part.volume[...] for part in run.series)
    np.testing.assert_allclose(first, second, atol=1e-4)
    with pytest.raises(sinoflow.Error, match="is a series"):
        run.volume  # noqa: B018


def test_a_watched_folder_and_a_followed_scan(scan, tmp_path):
    (tmp_path / "inbox").mkdir()
    (tmp_path / "inbox/a.nxs").write_bytes(scan.read_bytes())
    (row,) = sinoflow.batch(pipeline="fast", out_dir="out", watch="inbox", timeout=0.1)
    assert (row["folder"], row["status"]) == ("a", "completed")
    assert [each["status"] for each in sinoflow.batch(["inbox/a.nxs", "absent.nxs"], "fast", "out")] == [
        "skipped",
        "failed",
    ]
    followed = sinoflow.run(scan, "fast", "out", follow=True, timeout=0.5)
    assert_same_bits(
        followed.volume[...], sinoflow.Volume(tmp_path / "out/a/volume-sinoflow-reconstruct.h5")[...]
    )
