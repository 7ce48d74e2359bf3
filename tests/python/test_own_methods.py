"""Methods that users write in Python, within the library."""

import functools
import re
import traceback
from pathlib import Path
from typing import Literal

import numpy as np
import pytest
import sinoflow
from helpers import FLAT_FIELD, RECONSTRUCT, assert_same_bits, frames_in, python, saved_in


def output_of(scan, function, parameters=None, **options):
    """What the function makes of the corrected scan."""
    step = {"method": function, "parameters": parameters, "save_result": True}
    return saved_in(
        sinoflow.run(scan, [FLAT_FIELD, step], output_folder_name=function.__name__, **options).folder
    )


@pytest.fixture
def corrected(scan):
    arrays = frames_in(scan)
    return sinoflow.methods.flat_field(arrays.pop("projections"), **arrays)


@sinoflow.method(pattern="sinogram", scratch=2)
def brighten(data: np.ndarray, gain: float = 1.0) -> np.ndarray:
    """Multiply by a constant."""
    assert data.dtype == np.float32
    assert not data.flags.owndata
    return data * gain


def test_a_method_is_named_by_its_module_and_stays_a_function(scan):
    step = {"method": "brighten", "module_path": __name__}
    volume = sinoflow.reconstruct(scan, [FLAT_FIELD, step, RECONSTRUCT], set={"brighten.gain": 2})
    assert_same_bits(volume, 2 * sinoflow.reconstruct(scan, [FLAT_FIELD, RECONSTRUCT]))
    assert brighten(np.ones(3, np.float32)[:], gain=3).tolist() == [3, 3, 3]


@pytest.mark.parametrize(("pattern", "axis"), [("sinogram", 1), ("projection", 0)])
@pytest.mark.parametrize("limits", [{}, {"max_memory": "least", "threads": 1}])
def test_a_halo_gives_the_result_for_the_whole_volume(scan, corrected, pattern, axis, limits):
    @sinoflow.method(pattern=pattern, halo=2, scratch=4)
    def difference(data):
        padded = np.pad(data, [(2, 2) if each == axis else (0, 0) for each in range(3)], "edge")
        return np.moveaxis(np.moveaxis(padded, axis, 0)[4:] - np.moveaxis(padded, axis, 0)[:-4], 0, axis)

    assert_same_bits(output_of(scan, difference, **limits), difference(corrected))


def test_a_function_of_its_whole_block_does_not_follow_the_budget(scan):
    @sinoflow.method(halo=1)
    def level(data):
        return data - data.mean()

    assert_same_bits(output_of(scan, level, max_memory="least"), output_of(scan, level))


def test_data_may_be_changed_in_place_but_never_the_users_array(corrected):
    @sinoflow.method(pattern="all", scratch=0)
    def double(data):
        data *= 2
        return data

    held = sinoflow.Scan(corrected.copy(), np.linspace(0, 180, 91))
    for _ in range(2):
        assert_same_bits(
            saved_in(sinoflow.run(held, [{"method": double, "save_result": True}]).folder), 2 * corrected
        )


def test_a_result_takes_the_declared_type_if_it_fits(scan, corrected):
    @sinoflow.method(dtype=np.uint8, scratch=3)
    def quantise(data, scale=10):
        return np.abs(data) * scale

    assert_same_bits(output_of(scan, quantise), (np.abs(corrected) * 10).astype(np.uint8))
    with pytest.raises(sinoflow.Error, match="which uint8 cannot hold"):
        output_of(scan, quantise, {"scale": 1e4 + 0.5})


@pytest.mark.parametrize("pattern", ["sinogram", "projection"])
def test_our_finder_gives_the_axis_as_it_lies_behind_a_method(phantom, pattern):
    @sinoflow.method(pattern=pattern, scratch=4)
    def change(data, shift: int = 0, offset: float = 0):
        return np.roll(data, shift, axis=2) + offset

    @sinoflow.method(pattern=pattern, scratch=4)
    def logarithm(data):
        return -np.log(data)

    def axis_behind(*steps, **values):
        finder = {
            "method": sinoflow.methods.find_center_vo,
            "id": "centering",
            "side_outputs": {"cor": "centre_of_rotation"},
        }
        found = sinoflow.run(phantom(181, 16, 128), [FLAT_FIELD, *steps, finder], set=values).report[
            "acquisition"
        ]
        assert found["air"] is None
        return found["axis"]["centre"]

    plain = axis_behind()
    assert axis_behind(change, **{"change.offset": 0.5}) == plain
    assert axis_behind(logarithm, **{"flat_field.minus_log": False}) == plain
    assert axis_behind(change, **{"change.shift": 3}) == pytest.approx(plain + 3, abs=0.1)


def doubling(function):
    @functools.wraps(function)
    def doubled(data):
        return 2 * function(data)

    return doubled


@doubling
@sinoflow.method
def wrapped(data):
    return data


def test_a_decorator_above_ours_counts(scan, corrected):
    assert_same_bits(output_of(scan, wrapped), 2 * corrected)
    assert_same_bits(output_of(scan, doubling(wrapped)), 4 * corrected)
    named = sinoflow.reconstruct(
        scan, [FLAT_FIELD, {"method": "wrapped", "module_path": __name__}, RECONSTRUCT]
    )
    assert_same_bits(named, 2 * sinoflow.reconstruct(scan, [FLAT_FIELD, RECONSTRUCT]))
    with pytest.raises(sinoflow.Error, match="is no method"):
        output_of(scan, doubling(sinoflow.methods.remove_all_stripe))


RECEIVED = []


@sinoflow.method
def typed(
    data,
    size: int,
    gain: float = 1,
    mode: Literal["a", "b"] | None = "a",
    shifts: tuple[int, ...] = (1,),
    file: "Path | None" = None,
):
    RECEIVED.append((size, gain, mode, shifts, file))
    return data


def test_parameters_arrive_in_their_annotated_types(scan):
    output_of(scan, typed, {"size": 3.0, "gain": 2, "mode": None, "shifts": [-1, 2], "file": "x"})
    assert repr(RECEIVED[-1]) == repr((3, 2.0, None, (-1, 2), Path("x")))
    finder = {
        "method": "find_center_vo",
        "module_path": "sinoflow.methods",
        "id": "axis",
        "side_outputs": {"cor": "cor"},
    }
    step = {"method": typed, "parameters": {"size": 1, "gain": "${{axis.side_outputs.cor}}"}}
    sinoflow.reconstruct(
        scan,
        [FLAT_FIELD, finder, step, RECONSTRUCT],
        set={"reconstruct.center": "${{axis.side_outputs.cor}}"},
    )
    assert RECEIVED[-1][1] == pytest.approx(sinoflow.centre(scan)["centre"], abs=0.1)


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({}, "the required parameter 'size' is missing"),
        ({"size": 2.5}, "'size' is 2.5, but must be an integer"),
        ({"size": 1, "gian": 2}, "Did you mean 'gain'"),
        ({"size": 1, "gain": None}, "must be a number"),
        ({"size": 1, "mode": "c"}, "must be a, b or null"),
        ({"size": 1, "shifts": [0.5]}, "a list of integers"),
    ],
)
def test_parameters_are_checked_before_any_work(scan, parameters, cause):
    with pytest.raises(sinoflow.Error, match=cause):
        output_of(scan, typed, parameters)
    assert not list(Path().iterdir())


def test_a_wrong_declaration_is_refused_at_once():
    def plain(data): ...
    def starred(data, *sizes): ...
    def mapped(data, table: dict[str, int]): ...

    for function, needs, cause in [
        (plain, {"pattern": "slice"}, "'pattern' is 'slice'"),
        (plain, {"scratch": -1}, "'scratch' is -1"),
        (plain, {"pattern": "all", "halo": 1}, "Say which"),
        (plain, {"dtype": "float64"}, "'dtype' is float64"),
        (starred, {}, r"\*sizes"),
        (mapped, {}, "cannot be checked"),
        (lambda data: data, {}, "plain name"),
    ]:
        with pytest.raises(sinoflow.Error, match=cause):
            sinoflow.method(**needs)(function)


def test_scratch_is_planned_and_an_excess_names_the_figure_that_will_do(phantom):
    scan = phantom(401, 4, 500)

    def declared(scratch):
        @sinoflow.method(scratch=scratch)
        def greedy(data):
            copies = [data + each for each in range(11)]
            return copies[0] + copies[-1]

        return greedy

    least = [
        sinoflow.plan(scan, [FLAT_FIELD, declared(scratch), RECONSTRUCT])["least_bytes"]
        for scratch in (100, 200)
    ]
    assert least[1] - least[0] == pytest.approx(100 * 401 * 500 * 4, rel=0.1)
    with pytest.raises(
        sinoflow.Error, match=r"greedy: its arrays take more than its scratch=2.*\n.*scratch=12 in"
    ):
        output_of(scan, declared(2))
    assert output_of(scan, declared(12)).shape == (401, 4, 500)


def test_an_absurd_array_is_refused_and_not_allocated(scan):
    @sinoflow.method
    def absurd(data):
        return data + np.ones(1 << 40, np.uint8)[0]

    with pytest.raises(sinoflow.Error, match=r"absurd: .*\n.*scratch=\d{8} or more"):
        output_of(scan, absurd)


@pytest.mark.parametrize(
    ("result", "cause"),
    [
        (lambda data: data[:, :, 1:], r"the shape \(91, 1, 96\) for data of \(91, 1, 97\)"),
        (lambda data: data[:1, :, :1], "the shape"),
        (lambda data: None, "returned None"),
        (lambda data: data.astype(np.complex64), "complex64"),
        (lambda data: data * np.nan, "NaN or infinity"),
    ],
)
def test_a_wrong_result_is_refused(scan, result, cause):
    @sinoflow.method
    def wrong(data):
        return result(data)

    with pytest.raises(sinoflow.Error, match=f"step 2: wrong: .*{cause}"):
        output_of(scan, wrong)


def test_an_exception_keeps_its_traceback_and_its_frames_stay_readable(scan):
    @sinoflow.method
    def divide(data):
        return data * (1 // 0)

    with pytest.raises(ZeroDivisionError) as raised:
        output_of(scan, divide)
    assert traceback.extract_tb(raised.tb)[-1].line == "return data * (1 // 0)"
    assert raised.traceback[-1].frame.f_locals["data"].sum() == 0
    assert "1 // 0" in Path("divide/user.log").read_text()


def test_arrays_that_a_function_keeps_stay_safe(scan):
    views, own = [], []

    @sinoflow.method
    def keeper(data):
        views.append(data[3])
        own[:] = own or [np.full(40000, 7, np.uint8)]
        return data

    with pytest.warns(UserWarning, match=r"keeper: .*data.copy\(\)"):
        output_of(scan, keeper)
    assert all(np.isfinite(view).all() for view in views)
    assert (own[0] == 7).all()


GAIN = 2


def scaled(data):
    return data * GAIN


def test_an_interrupted_run_resumes_unless_what_the_function_computes_has_changed(
    scan, corrected, monkeypatch
):
    @sinoflow.method
    def stopping(data):
        if not Path("go on").exists() and np.array_equal(data, corrected[:, 30:31]):
            raise KeyboardInterrupt
        return scaled(data)

    with pytest.raises(KeyboardInterrupt):
        output_of(scan, stopping, max_cpu_slices=1)
    Path("go on").touch()
    with monkeypatch.context() as changed, pytest.raises(sinoflow.Error, match="the pipeline has changed"):
        changed.setitem(globals(), "GAIN", 3)
        output_of(scan, stopping, resume=True)
    assert_same_bits(output_of(scan, stopping, resume=True), 2 * corrected)
    assert int(re.search(r'"resumed_slices": (\d+)', Path("stopping/report.json").read_text())[1]) > 20


FINGERPRINTED = """
import collections, functools, logging, threading, numpy as np, helper
from sinoflow._fingerprint import fingerprint
log, TABLE, NAMES, SETTINGS = logging.getLogger("it"), np.arange(9.0)[::2], {"a", "b", "c"}, {"gain": 2}
class Model:
    def __init__(self): self.weight = 3
    def apply(self, data): return data * self.weight
MODEL, CURVE, QUEUE = Model(), np.polynomial.Polynomial([0, 1, 0.1]), collections.deque([7])
EACH, LOCK = np.vectorize(lambda value: value + 8), threading.Lock()
@functools.cache
def window(size): return np.hanning(size)
def make(offset):
    def work(data, order=1):  # A remark.
        log.debug(NAMES, CURVE, QUEUE, EACH, LOCK)
        data = data * TABLE * window(4) + offset + helper.bias()
        return [MODEL.apply(each) for each in data] * SETTINGS["gain"]
    return work
print(fingerprint(make(5)))
"""


def test_the_fingerprint_follows_all_that_a_function_names_and_nothing_else():
    def fingerprint(old="", new="", bias=1, seed="1"):
        Path("helper.py").write_text(f"def bias(): return {bias}")
        assert old in FINGERPRINTED
        return python(FINGERPRINTED.replace(old, new), PYTHONHASHSEED=seed).stdout

    first = fingerprint()
    assert fingerprint("# A remark.", "\n", seed="2") == first
    edits = [
        ("9.0", "11.0"),
        ('"gain": 2', '"gain": 3'),
        ("= 3", "= 4"),
        ("data * self", "data / self"),
        ("hanning", "hamming"),
        ("make(5)", "make(6)"),
        ("0.1]", "0.2]"),
        ("[7]", "[6]"),
        ("+ 8", "+ 9"),
        ("order=1", "order=2"),
        ("+ offset", "- offset"),
    ]
    assert len({first, fingerprint(bias=2), *(fingerprint(*edit) for edit in edits)}) == len(edits) + 2
