"""Zarr at s3://, gs:// and https://, against SeaweedFS, with zarr-python and s3fs as the other program."""

import collections
import json
import os
import ssl
import subprocess
import sys
import threading

import h5py
import numpy as np
import pytest
import zarr
from balls import counts_of, some_balls, volume_in, with_references, write_nxtomo
from object_server import KEY_ID, SECRET, WEED, Proxy, client_of, seaweedfs, settings_for
from support import (
    INSTRUMENT,
    IS_SANITIZED,
    PROGRAM,
    loader,
    measures_memory,
    names_in,
    report_in,
    saving,
    step,
)

pytestmark = pytest.mark.skipif(not WEED.exists(), reason="scripts/test installs SeaweedFS")
DEGREES = np.linspace(0, 180, 91)
COUNTS = counts_of(some_balls(heights=(0, 40)), DEGREES, range(40), 64, 33.25)
FRAMES = with_references(COUNTS, DEGREES)[0]


@pytest.fixture(scope="module")
def port(tmp_path_factory):
    with seaweedfs(tmp_path_factory.mktemp("server")) as port:
        yield port


@pytest.fixture
def s3(port):
    return client_of(port)


@pytest.fixture(autouse=True)
def proxy(port, monkeypatch, tmp_path):
    for name in [name for name in os.environ if name.startswith(("AWS_", "GOOGLE_", "CLOUDSDK_", "GS_"))]:
        monkeypatch.delenv(name)
    with Proxy(port) as proxy:
        for name, value in {**settings_for(proxy.port), "HOME": str(tmp_path)}.items():
            monkeypatch.setenv(name, value)
        monkeypatch.setenv("STORAGE_EMULATOR_HOST", f"http://127.0.0.1:{proxy.port}")
        write_nxtomo(tmp_path / "scan.nxs", COUNTS, DEGREES)
        yield proxy


@pytest.fixture
def place(tmp_path):
    return f"s3://private/{tmp_path.name}/visit 1+&é"


@pytest.fixture
def opened(port):
    options = {
        "key": KEY_ID,
        "secret": SECRET,
        "endpoint_url": f"http://127.0.0.1:{port}",
        "use_listings_cache": False,
    }
    return lambda address, mode="r", **more: zarr.open(address, mode=mode, storage_options=options, **more)


def to_zarr(address, **parameters):
    return [
        loader(),
        step("sinoflow.methods.flat_field"),
        step("sinoflow.methods.reconstruct", center=33.25),
        step("sinoflow.io.save_to_zarr", name=address, **parameters),
    ]


def each_once(fault, methods=("GET", "PUT", "DELETE")):
    seen = collections.Counter()

    def fault_for(method, path):
        seen[method, path] += 1
        return fault if method in methods and seen[method, path] == 1 else None

    return fault_for


@pytest.mark.parametrize(
    "flags", [[], ["--zarr-format=2"], ["--chunks=3,16,24", "--codec=zstd"], ["--codec=none"]]
)
def test_a_scan_goes_there_and_runs_with_the_local_bits(
    sinoflow, run_pipeline, opened, proxy, place, tmp_path, flags
):
    with h5py.File(tmp_path / "scan.nxs", "r+") as file:
        file["entry/data/image_key"] = file["entry/instrument/detector/image_key"]
    sinoflow("convert", "scan.nxs", f"{place}/scan.zarr", *flags)
    store = opened(f"{place}/scan.zarr", use_consolidated=True)
    np.testing.assert_array_equal(store["entry/data/data"][...], FRAMES)
    assert list(store["entry/instrument/detector/image_key"][:5]) == [2, 2, 1, 1, 0]
    proxy.requests.clear()
    assert json.loads(sinoflow("inspect", f"{place}/scan.zarr", "--json").stdout)["projections"] == 91
    assert len(proxy.requests) < 12
    for pipeline, more in [("standard", ["--max-memory=least"]), ("phase", INSTRUMENT)]:
        run_pipeline("scan.nxs", pipeline, *more, name=pipeline)
        run_pipeline(f"{place}/scan.zarr", pipeline, *more, name=f"far {pipeline}")
        np.testing.assert_array_equal(volume_in(tmp_path / f"far {pipeline}"), volume_in(tmp_path / pipeline))
    assert report_in(tmp_path / "far phase")["scan"] == f"{place}/scan.zarr"


def test_a_large_array_with_two_paths_is_stored_once_in_few_objects(sinoflow, s3, place, tmp_path):
    sinoflow("phantom", "big.nxs", "--angles=300", "--rows=200", "--columns=400")
    sinoflow("convert", "big.nxs", f"{place}/big.zarr")
    assert 5 < len([key for key in s3.find(f"{place}/big.zarr") if "/data/c/" in key]) < 9
    sinoflow("convert", f"{place}/big.zarr", "back.nxs", "--codec=none")
    with h5py.File(tmp_path / "big.nxs") as first, h5py.File(tmp_path / "back.nxs") as back:
        assert back["entry/instrument/detector/data"] == back["entry/data/data"]
        np.testing.assert_array_equal(back["entry/data/data"], first["entry/data/data"])
        assert dict(back.attrs) == dict(first.attrs)


@pytest.mark.filterwarnings("ignore:Consolidated metadata")
@pytest.mark.parametrize("is_consolidated", [False, True])
@pytest.mark.parametrize("version, shards", [(2, None), (3, None), (3, (8, 6, 10))])
def test_moments_of_what_zarr_python_wrote(
    sinoflow, opened, place, tmp_path, version, shards, is_consolidated
):
    values = np.random.default_rng(1).normal(size=(21, 7, 9))
    values[4:8, :3] = 0
    group = opened(f"{place}/flow.zarr", "w", zarr_format=version)
    group.create_array("inner/u", data=values, chunks=(4, 3, 5), shards=shards)
    if is_consolidated:
        zarr.consolidate_metadata(group.store)
    assert "fill value" in sinoflow("moments", f"{place}/flow.zarr", "inner/u", "--out=m.h5").stderr
    with h5py.File(tmp_path / "m.h5") as file:
        np.testing.assert_allclose(file["inner/u/variance"], values.var(0))


@pytest.mark.parametrize(
    "parameters", [{}, {"zarr_format": 2}, {"chunks": [2, 16, 24], "resolution_levels": 3}]
)
def test_a_volume_goes_there_as_into_a_folder(sinoflow, run_pipeline, opened, place, tmp_path, parameters):
    run_pipeline("scan.nxs", to_zarr("volume", **parameters), name="local")
    run_pipeline("scan.nxs", to_zarr(f"{place}/volume", **parameters))
    local, sent = zarr.open(tmp_path / "local/volume.zarr"), opened(f"{place}/volume.zarr")
    assert dict(sent.attrs) == dict(local.attrs)
    for level in local:
        np.testing.assert_array_equal(sent[level][...], local[level][...])
    sinoflow("export", f"{place}/volume.zarr", "back.h5")
    np.testing.assert_array_equal(volume_in(tmp_path, "back.h5"), local["0"][...])
    before = names_in(tmp_path)
    sinoflow("export", "back.h5", f"{place}/again.zarr")
    np.testing.assert_array_equal(opened(f"{place}/again.zarr")["0"][...], local["0"][...])
    assert "--overwrite" in sinoflow("export", "back.h5", f"{place}/again.zarr", status=1).stderr
    sinoflow("export", "back.h5", f"{place}/again.zarr", "--overwrite", "--bits=8")
    assert opened(f"{place}/again.zarr")["0"].dtype == "u1"
    assert names_in(tmp_path) == before


@pytest.mark.parametrize(
    "fault",
    [
        (503, "SlowDown"),
        (429, "TooMany"),
        (500, "InternalError"),
        (400, "RequestTimeout"),
        "reset",
        "short",
        "cut",
    ],
    ids=str,
)
def test_a_fault_that_passes_is_tried_again(sinoflow, proxy, place, tmp_path, fault):
    proxy.fault_for = each_once(fault)
    if fault == "cut":  # Without a range, nothing could tell.
        proxy.fault_for = lambda method, path, once=proxy.fault_for: (
            once(method, path) if "/c/" in path else None
        )
    sinoflow("convert", "scan.nxs", f"{place}/scan.zarr")
    sinoflow("convert", f"{place}/scan.zarr", "back.nxs")
    with h5py.File(tmp_path / "back.nxs") as file:
        np.testing.assert_array_equal(file["entry/data/data"], FRAMES)


@pytest.mark.parametrize(
    "fault, cause",
    [
        ((503, "SlowDown"), "503 SlowDown, in the last of 2 attempts"),
        ((403, "AccessDenied"), "403 AccessDenied"),
        ((404, "NoSuchBucket"), "404 NoSuchBucket"),
        ((404, ""), "answers 404"),
        ("reset", "in the last of 2 attempts"),
        ("stall", "Timeout was reached"),
        ("short", "in the last of 2 attempts"),
    ],
    ids=str,
)
def test_a_failed_request_never_reads_as_the_fill_value(
    sinoflow, proxy, monkeypatch, place, tmp_path, fault, cause
):
    sinoflow("convert", "scan.nxs", f"{place}/scan.zarr", "--zarr-format=2", "--chunks=50,40,64")
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "2")
    monkeypatch.setenv("SINOFLOW_STALLED_SECONDS", "1")
    proxy.fault_for = lambda _, path: fault if path.endswith("data/1/0/0") else None
    said = sinoflow("moments", f"{place}/scan.zarr", "entry/data/data", "--out=m.h5", status=1).stderr
    assert "data/1/0/0" in said
    assert cause in said
    assert names_in(tmp_path) == ["scan.nxs"]


def test_a_lost_chunk_of_a_scan_is_refused(sinoflow, run_pipeline, s3, place):
    sinoflow("convert", "scan.nxs", f"{place}/scan.zarr", "--zarr-format=2", "--chunks=10,40,32")
    s3.rm_file(f"{place}/scan.zarr/entry/data/data/3/0/1")
    assert "the scan is incomplete" in run_pipeline(f"{place}/scan.zarr", "fast", status=1).stderr


def test_a_failed_overwrite_passes_for_nothing_and_keeps_what_others_wrote(
    sinoflow, opened, proxy, s3, place
):
    store = f"{place}/scan.zarr"
    # More objects than a listing has on one page.
    sinoflow("convert", "scan.nxs", store, "--zarr-format=2", "--chunks=1,4,64")
    others = [f"{store}/{key}" for key in ["notes.txt", "labels/c/0", "entry/data/data/readme"]] + [
        f"{store}2/0"
    ]
    s3.pipe(dict.fromkeys([*others, *(f"{store}/a/{number}" for number in range(60))], b"mine"))
    assert "--overwrite" in sinoflow("convert", "scan.nxs", store, status=1).stderr
    proxy.fault_for = lambda method, path: (
        (403, "AccessDenied") if method == "PUT" and "data/c/" in path else None
    )
    sinoflow("convert", "scan.nxs", store, "--overwrite", status=1)
    assert any("continuation-token" in request.path for request in proxy.requests)
    assert "is unfinished" in sinoflow("inspect", store, status=1).stderr
    assert not [key for key in s3.find(store) if key.endswith(("zarr.json", ".zarray", ".zgroup", "/0/0/0"))]
    proxy.fault_for = lambda *_: None
    sinoflow("convert", "scan.nxs", store, "--overwrite")
    assert proxy.requests[-1].path.endswith("scan.zarr/zarr.json")
    np.testing.assert_array_equal(opened(store)["entry/data/data"][...], FRAMES)
    assert [s3.cat(key) for key in others] == [b"mine"] * 4


def test_what_another_wrote_is_never_replaced(sinoflow, run_pipeline, opened, place):
    opened(f"{place}/theirs.zarr", "w").create_array("0", data=np.arange(3))
    assert (
        "did not write"
        in sinoflow("convert", "scan.nxs", f"{place}/theirs.zarr", "--overwrite", status=1).stderr
    )
    assert (
        "did not write"
        in run_pipeline("scan.nxs", to_zarr(f"{place}/theirs", overwrite=True), status=1).stderr
    )
    assert list(opened(f"{place}/theirs.zarr")["0"][...]) == [0, 1, 2]
    for _ in range(2):
        run_pipeline("scan.nxs", to_zarr(f"{place}/ours"))
    assert (
        "overwrite: true" in run_pipeline("scan.nxs", to_zarr(f"{place}/ours"), name="other", status=1).stderr
    )
    run_pipeline("scan.nxs", to_zarr(f"{place}/ours", overwrite=True), name="other")


@pytest.mark.parametrize("is_lost", [False, True])
def test_a_killed_run_resumes(sinoflow, run_pipeline, opened, proxy, s3, place, tmp_path, is_lost):
    steps = to_zarr(f"{place}/volume")
    (tmp_path / "steps.json").write_text(json.dumps(steps))
    flags = ["--max-memory=least", "--resume"]
    has_come = threading.Event()
    proxy.delay = 0.1  # So that a checkpoint falls due.
    proxy.fault_for = lambda _, path: has_come.set() or "stall" if "/0/c/7/" in path else None
    words = [PROGRAM, "run", "scan.nxs", "steps.json", ".", "--output-folder-name=out", *flags]
    with subprocess.Popen(words, cwd=tmp_path) as process:
        assert has_come.wait(60)
        threading.Event().wait(1)  # For a checkpoint.
        process.kill()
    assert "is unfinished" in sinoflow("inspect", f"{place}/volume.zarr", status=1).stderr
    proxy.fault_for, proxy.delay = lambda *_: None, 0
    proxy.requests.clear()
    if is_lost:
        s3.rm_file(f"{place}/volume.zarr/0/c/0/0/0")
        assert "has lost 1 object" in run_pipeline("scan.nxs", steps, *flags, status=1).stderr
    run_pipeline("scan.nxs", steps, *flags)
    assert is_lost or not [
        each for each in proxy.requests if each.command == "PUT" and "/0/c/0/" in each.path
    ]
    np.testing.assert_array_equal(
        opened(f"{place}/volume.zarr")["0"][...],
        volume_in(tmp_path / "out", next(tmp_path.glob("out/*.h5")).name),
    )


@pytest.mark.skipif(not PROGRAM.with_name("sinoflow-mpi.so").exists(), reason="it is built without MPI")
@pytest.mark.skipif(IS_SANITIZED, reason="ranks are not run under the leak check")
def test_three_ranks_read_one_store_and_write_one(sinoflow, run_pipeline, opened, place, tmp_path):
    sinoflow("convert", "scan.nxs", f"{place}/scan.zarr")
    run_pipeline("scan.nxs", to_zarr("volume", resolution_levels=2), name="local")
    (tmp_path / "steps.json").write_text(json.dumps(to_zarr(f"{place}/volume", resolution_levels=2)))
    launch = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", "3", PROGRAM]
    subprocess.run([*launch, "run", f"{place}/scan.zarr", "steps.json", "."], cwd=tmp_path, check=True)
    for level in "01":
        np.testing.assert_array_equal(
            opened(f"{place}/volume.zarr")[level][...], zarr.open(tmp_path / "local/volume.zarr")[level][...]
        )


def test_a_run_does_not_resume_on_a_scan_that_was_replaced(sinoflow, run_pipeline, place, tmp_path):
    steps = [loader(), saving(step("sinoflow.methods.flat_field"))]
    sinoflow("convert", "scan.nxs", f"{place}/scan.zarr")
    run_pipeline(f"{place}/scan.zarr", steps)
    run_pipeline(f"{place}/scan.zarr", steps, "--resume")
    write_nxtomo(tmp_path / "scan.nxs", COUNTS + 1, DEGREES)
    sinoflow("convert", "scan.nxs", f"{place}/scan.zarr", "--overwrite")
    assert "scan" in run_pipeline(f"{place}/scan.zarr", steps, "--resume", status=1).stderr


@measures_memory
def test_the_peak_is_within_the_bound_and_the_same_at_ten_times_the_length(
    sinoflow, monkeypatch, port, place, tmp_path
):
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{port}")

    def peak_of(*words):
        command = ["/usr/bin/time", "-f%M", PROGRAM, *words, "--max-memory=160M"]
        return (
            int(
                subprocess.run(
                    command, cwd=tmp_path, capture_output=True, text=True, check=True
                ).stderr.split()[-1]
            )
            / 1024
        )

    peaks = []
    for angles in [300, 3000]:
        sinoflow("phantom", f"{angles}.nxs", f"--angles={angles}", "--rows=128", "--columns=1024")
        peaks.append(peak_of("convert", f"{angles}.nxs", f"{place}/{angles}.zarr", "--codec=blosc-lz4"))
    assert max(*peaks, peak_of("run", f"{place}/300.zarr", "fast", "out")) <= 160
    assert peaks[1] < peaks[0] + 8


def test_profiles_and_unsigned_access(sinoflow, monkeypatch, proxy, place, tmp_path):
    public = f"s3://public/{tmp_path.name}.zarr"
    for address in [f"{place}/scan.zarr", public]:
        sinoflow("convert", "scan.nxs", address)
    for name in ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"]:
        monkeypatch.delenv(name)
    sinoflow("inspect", public)
    assert "It was not signed" in sinoflow("inspect", f"{place}/scan.zarr", status=1).stderr
    (tmp_path / ".aws").mkdir()
    (tmp_path / ".aws/credentials").write_text(
        f"[default]\r\naws_access_key_id=x\r\naws_secret_access_key=y\r\n# {KEY_ID}\r\n[lab]\r\n"
        f"AWS_ACCESS_KEY_ID = {KEY_ID}\r\naws_secret_access_key = {SECRET} \r\n",
        encoding="utf-8-sig",
    )
    (tmp_path / ".aws/config").write_text(
        "[profile lab]\nregion = eu-west-2\ns3 =\n  region = no\n[profile sso]\nsso_session = a\n"
    )
    for profile, cause in [("default", "403"), ("lap", "no such profile"), ("sso", "export-credentials")]:
        monkeypatch.setenv("AWS_PROFILE", profile)
        assert cause in sinoflow("inspect", f"{place}/scan.zarr", status=1).stderr
    monkeypatch.setenv("AWS_NO_SIGN_REQUEST", "YES")
    sinoflow("inspect", public)
    monkeypatch.delenv("AWS_NO_SIGN_REQUEST")
    monkeypatch.setenv("AWS_PROFILE", "lab")
    sinoflow("inspect", f"{place}/scan.zarr")
    assert "/eu-west-2/s3/" in proxy.requests[-1].headers["Authorization"]
    faults = [(301, "PermanentRedirect", ("x-amz-bucket-region", "eu-north-1"))]
    proxy.fault_for = lambda *_: faults.pop() if faults else None
    sinoflow("inspect", f"{place}/scan.zarr")
    assert any("/eu-north-1/s3/" in request.headers.get("Authorization", "") for request in proxy.requests)


def test_google_gets_its_own_secrets_and_no_others(sinoflow, opened, monkeypatch, proxy, tmp_path):
    address = f"gs://public/{tmp_path.name}.zarr"
    sinoflow("convert", "scan.nxs", address, status=1)
    assert not [request for request in proxy.requests if "Authorization" in request.headers]
    monkeypatch.setenv("GS_ACCESS_KEY_ID", KEY_ID)
    monkeypatch.setenv("GS_SECRET_ACCESS_KEY", SECRET)
    sinoflow("convert", "scan.nxs", address)
    np.testing.assert_array_equal(opened(address.replace("gs:", "s3:"))["entry/data/data"][...], FRAMES)
    for name in ["GS_ACCESS_KEY_ID", "GS_SECRET_ACCESS_KEY"]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("GOOGLE_OAUTH_ACCESS_TOKEN", "ya29.token\n")
    proxy.dropped.add("authorization")
    sinoflow("inspect", address)
    assert proxy.requests[-1].headers["Authorization"] == "Bearer ya29.token"


def test_a_secret_reaches_no_log_and_no_other_host(
    sinoflow, run_pipeline, monkeypatch, port, proxy, place, tmp_path
):
    sinoflow("convert", "scan.nxs", f"{place}/scan.zarr")
    run_pipeline(f"{place}/scan.zarr", to_zarr(f"{place}/volume"))
    assert not [
        path
        for path in (tmp_path / "out").rglob("*")
        if path.is_file() and SECRET.encode() in path.read_bytes()
    ]
    monkeypatch.setenv("AWS_SESSION_TOKEN", "a-session-token")
    with Proxy(port) as other:
        proxy.fault_for = lambda _, path: (307, "Moved", ("Location", f"http://127.0.0.1:{other.port}{path}"))
        assert "follow no redirect" in sinoflow("inspect", f"{place}/scan.zarr", status=1).stderr
        assert other.requests == []
    assert proxy.requests[-1].headers["x-amz-security-token"] == "a-session-token"
    for address in [
        "http://me:hush@127.0.0.1/a.zarr",
        "https://127.0.0.1/a.zarr?signature=hush",
        "s3://me:hush/a@private/a.zarr",
    ]:
        for words in [
            ["inspect", address],
            ["run", address, "fast", "refused"],
            ["batch", "fast", "refused", address],
            ["convert", "scan.nxs", address],
            ["export", address, "a.tif"],
        ]:
            done = sinoflow(*words, status=1)
            assert "hush" not in done.stdout + done.stderr, words
    assert not (tmp_path / "refused").exists()


def test_a_web_server_is_read_once_its_certificate_is_trusted(
    sinoflow, run_pipeline, monkeypatch, port, tmp_path
):
    sinoflow("convert", "scan.nxs", f"s3://public/{tmp_path.name}/my scan.zarr")
    words = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=test"
    subprocess.run(
        [*words.split(), "-addext", "subjectAltName=IP:127.0.0.1"],
        cwd=tmp_path,
        check=True,
        capture_output=True,
    )
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "cert.pem", tmp_path / "key.pem")
    with Proxy(port, tls) as server:
        address = f"https://127.0.0.1:{server.port}/public/{tmp_path.name}/my scan.zarr"
        assert "certificate" in sinoflow("inspect", address, status=1).stderr
        monkeypatch.setenv("CURL_CA_BUNDLE", str(tmp_path / "cert.pem"))
        sinoflow("batch", "fast", "far", address)
        assert not [request for request in server.requests if "Authorization" in request.headers]
        assert "only read" in sinoflow("convert", "scan.nxs", address, status=1).stderr
    run_pipeline("scan.nxs", "fast")
    np.testing.assert_array_equal(volume_in(tmp_path / "far/my scan"), volume_in(tmp_path / "out"))


def test_an_input_is_never_replaced_under_any_address(sinoflow, run_pipeline, opened, proxy, tmp_path):
    store = f"s3://public/{tmp_path.name}.zarr"
    sinoflow("convert", "scan.nxs", store)
    for alias in [
        store,
        store.replace("s3:", "gs:"),
        store.replace("s3:/", f"http://127.0.0.1:{proxy.port}"),
    ]:
        assert "which is read for it" in sinoflow("convert", alias, store, "--overwrite", status=1).stderr
        assert "which is read for it" in run_pipeline(alias, to_zarr(store, overwrite=True), status=1).stderr
    np.testing.assert_array_equal(opened(store)["entry/data/data"][...], FRAMES)


def test_an_address_is_refused_where_it_would_lose_results(sinoflow, run_pipeline, place, tmp_path):
    for words in [["run", "scan.nxs", "fast"], ["preview", "scan.nxs", "--out"]]:
        assert "only a Zarr store" in sinoflow(*words, f"{place}/a.png", status=1).stderr
    assert "only a Zarr store" in sinoflow("batch", "fast", place, "scan.nxs", status=1).stderr
    assert names_in(tmp_path) == ["scan.nxs"]
    steps = to_zarr(f"{place}/volume", overwrite=True)
    assert "would replace the last" in run_pipeline("scan.nxs", steps, "--series", status=1).stderr
    assert "would replace the last" in sinoflow("batch", "steps.json", "out", "scan.nxs", status=1).stderr


def test_a_failed_export_resumes_and_a_failed_index_is_not_asked_for_by_each_chunk(
    sinoflow, run_pipeline, opened, monkeypatch, proxy, place, tmp_path
):
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "2")
    run_pipeline("scan.nxs", "fast")
    words = ["export", "out/volume-sinoflow-reconstruct.h5", f"{place}/volume.zarr/", "--resume"]
    proxy.fault_for = lambda _, path: (200, "InternalError") if "/c/2/" in path else None
    assert "InternalError" in sinoflow(*words, status=1).stderr
    proxy.fault_for = lambda *_: None
    sinoflow(*words)
    np.testing.assert_array_equal(opened(f"{place}/volume.zarr")["0"][...], volume_in(tmp_path / "out"))
    sinoflow("convert", "scan.nxs", f"{place}/scan.zarr", "--chunks=1,40,64")
    proxy.fault_for = lambda _, path: (503, "SlowDown") if "data/data/c/" in path else None
    proxy.requests.clear()
    sinoflow("convert", f"{place}/scan.zarr", "back.nxs", status=1)
    assert 2 <= len([each for each in proxy.requests if "data/data/c/" in each.path]) <= 8


def test_of_two_writers_that_start_at_once_one_is_refused(proxy, place, tmp_path):
    proxy.delay = 0.05
    words = [PROGRAM, "convert", "scan.nxs", f"{place}/scan.zarr"]
    with subprocess.Popen(words, cwd=tmp_path) as one, subprocess.Popen(words, cwd=tmp_path) as other:
        assert sorted([one.wait(), other.wait()]) == [0, 1]


@pytest.mark.skipif(not (PROGRAM.parent / "python/package").exists(), reason="the package is not built")
def test_python_takes_addresses(sinoflow, opened, place, tmp_path):
    sinoflow("convert", "scan.nxs", f"{place}/scan.zarr")
    script = """
import sys, pytest, sinoflow
done = sinoflow.run(sinoflow.open(sys.argv[1] + "/scan.zarr"), "fast", ".", output_folder_name="out")
assert sinoflow.export(done.volume, sys.argv[1] + "/volume.zarr") == [sys.argv[1] + "/volume.zarr"]
with pytest.raises(sinoflow.Error, match="NoSuchBucket"):
    sinoflow.open("s3://absent/scan.zarr")
"""
    environment = {**os.environ, "PYTHONPATH": str(PROGRAM.parent / "python/package")}
    subprocess.run([sys.executable, "-Bc", script, place], cwd=tmp_path, env=environment, check=True)
    np.testing.assert_array_equal(opened(f"{place}/volume.zarr")["0"][...], volume_in(tmp_path / "out"))
