"""Files as NumPy, SciPy and PETSc save them, and the command's outputs."""

import gzip
import io
import json
import os
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal

import spargo

T = sp.csr_array([[2.0, -1, 0], [-1, 2, -1], [0, -1, 2]])


@pytest.fixture
def folder(tmp_path):
    scipy.io.mmwrite(tmp_path / "a.mtx", T)
    (tmp_path / "b.txt").write_text("0\n0\n4\n")
    return tmp_path


def petsc_bytes(*objects, index=">i4", scalar=">f8"):
    parts = []
    for each in objects:
        if sp.issparse(each):
            integers, values = (
                [1211216, *each.shape, each.nnz, *np.diff(each.indptr), *each.indices],
                each.data,
            )
        else:
            integers, values = [1211214, len(each)] if each.ndim == 1 else [1211216, *each.shape, -1], each
        parts += [np.array(integers, index).tobytes(), values.astype(scalar).tobytes()]
    return b"".join(parts)


@pytest.mark.parametrize("format", ["csr", "csc", "coo", "bsr", "dia"])
def test_scipys_archives(tmp_path, random, format):
    for dtype, compressed in [(np.float64, True), (np.complex64, False), (np.int16, True), (bool, True)]:
        dense = (100 * random(6, 9, dtype=np.result_type(dtype, np.float32)) * (random(6, 9) > 0)).astype(
            dtype
        )
        A = sp.bsr_array(dense, blocksize=(2, 3)) if format == "bsr" else sp.coo_array(dense).asformat(format)
        sp.save_npz(tmp_path / "a.npz", A, compressed)
        assert_array_equal(spargo.read_matrix(tmp_path / "a.npz").toarray(), dense)


def test_numpys_arrays(tmp_path, random):
    dense = np.round(100 * random(4, 5))
    for array in (dense, np.asfortranarray(dense), dense.astype(">f4"), dense.astype(">i8"), dense * 1j):
        np.save(tmp_path / "a.npy", array)
        np.savez(tmp_path / "a.npz", array)
        (tmp_path / "a.gz").write_bytes(gzip.compress((tmp_path / "a.npy").read_bytes()))
        for name in ("a.npy", "a.npz", "a.gz"):
            assert_array_equal(spargo.read_matrix(tmp_path / name).toarray(), array)


@pytest.mark.parametrize("index", [">i4", ">i8"])
@pytest.mark.parametrize("scalar", [">f8", ">c16", ">f4"])
def test_petscs_files(folder, command, index, scalar):
    A, b = sp.csr_array(sp.triu(T) * (1 + 1j if "c" in scalar else 1)), np.array([0.0, 0, 4])
    for name, objects in {
        "a": [A],
        "dense": [A.toarray()],
        "b": [b],
        "both": [A, b],
        "two": [b, 2 * b],
    }.items():
        (folder / name).write_bytes(petsc_bytes(*objects, index=index, scalar=scalar))
    for name in ("a", "dense", "both"):
        assert_array_equal(spargo.read_matrix(folder / name).toarray(), A.toarray())
    for words in (["both"], ["a", "-b", "b"]):
        assert command("solve", *words, "-o", "x.npy").returncode == 0
        assert_allclose(A @ np.load(folder / "x.npy"), b, atol=1e-7)
    assert command("solve", "a", "-b", "two", "-o", "x.npy").returncode == 0
    assert_allclose(A @ np.load(folder / "x.npy"), np.c_[b, 2 * b], atol=1e-7)


def test_damaged_binary_files_are_read_right_or_refused(tmp_path):
    npz, npy, generator = io.BytesIO(), io.BytesIO(), np.random.default_rng(0)
    sp.save_npz(npz, T)
    np.save(npy, T.toarray())
    path = tmp_path / "a.bin"
    for whole in (npz.getvalue(), npy.getvalue(), petsc_bytes(T)):
        for size in range(8, len(whole) - 22, 7):
            path.write_bytes(whole[:size])
            with pytest.raises(spargo.Error, match=r"a\.bin"):
                spargo.read_matrix(path)
    for place in generator.integers(0, len(npz.getvalue()), 300):
        damaged = bytearray(npz.getvalue())
        damaged[place] ^= 1 << generator.integers(8)
        path.write_bytes(damaged)
        try:
            assert_array_equal(spargo.read_matrix(path).toarray(), T.toarray())
        except spargo.Error as error:
            assert "a.bin" in str(error)


def test_refusals_name_the_cause(tmp_path):
    parts = {"format": "csr", "shape": (3, 3), "data": T.data, "indices": T.indices, "indptr": T.indptr}
    for arrays, cause in [
        (parts | {"indices": T.indices + 1}, "column 3 .* outside"),
        (parts | {"indptr": T.indptr[::-1]}, "indptr"),
        (parts | {"shape": (2 * 10**9, 2 * 10**9)}, "too large"),
        ({"a": np.ones(3), "b": np.ones(3)}, "2 NumPy arrays"),
        ({"a": np.ones((2, 2, 2))}, "3 dimensions"),
        ({"a": np.array([None])}, "type '.O'"),
    ]:
        np.savez(tmp_path / "a.npz", **arrays)
        with pytest.raises(spargo.Error, match=cause):
            spargo.read_matrix(tmp_path / "a.npz")
    (tmp_path / "a.mtx").write_text(
        "%%MatrixMarket matrix coordinate real general\n2000000000 2000000000 0\n"
    )
    with pytest.raises(spargo.Error, match="too large"):
        spargo.read_matrix(tmp_path / "a.mtx")


def test_columns_come_and_go_as_text_and_as_npy(folder, command):
    X = np.array([[1.0, 2], [2, 4], [3, 6]])
    np.save(folder / "b.npy", T @ X)
    np.savetxt(folder / "b.csv", T @ X, delimiter=",", header="first,second")
    for name, precision in (("b.npy", "double"), ("b.csv", "single")):
        done = command("solve", "a.mtx", "-b", name, "-o", "x.npy", "--precision", precision)
        assert (done.returncode, done.stderr) == (0, "")
        assert np.load(folder / "x.npy").dtype == precision
        assert_allclose(np.load(folder / "x.npy"), X, rtol=1e-5)
    (folder / "b.csv").write_text("0,0\n0,0\n4,8\n")
    done = command("solve", "a.mtx", "-b", "b.csv", "-o", "-")
    assert_allclose(scipy.io.mmread(io.StringIO(done.stdout)), X)
    assert "converged" in done.stderr and "decimal commas" in done.stderr


def test_no_output_replaces_an_input_but_the_guess(folder, command):
    (folder / "c.json").write_text("{}")
    (folder / "soft").symlink_to("a.mtx")
    os.link(folder / "b.txt", folder / "hard")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    for words in (
        ["-o", "./a.mtx"],
        ["-o", "soft"],
        ["--report", "hard"],
        ["--report", folder / "c.json"],
        ["--dA", "a.mtx", "--dx", "b.txt"],
        ["-o", "new", "--report", "./new"],
    ):
        done = command("solve", "a.mtx", "-b", "b.txt", "--config", "c.json", *words)
        assert done.returncode == 2 and ("write over" in done.stderr or "the same file" in done.stderr)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before
    np.save(folder / "x.npy", np.ones(3))
    assert command("solve", "a.mtx", "-b", "b.txt", "--x0", "x.npy", "-o", "x.npy").returncode == 0
    assert_allclose(np.load(folder / "x.npy"), [1, 2, 3])


def test_a_deep_config_and_a_name_that_is_not_utf8(folder, command):
    (folder / "c.json").write_text('{"ilut":' + "[" * 200_000 + "]" * 200_000 + "}")
    done = command("solve", "a.mtx", "--config", "c.json")
    assert done.returncode == 2 and "nested" in done.stderr
    name = os.fsdecode(b"caf\xe9<.mtx")
    (folder / "a.mtx").rename(folder / name)
    assert (
        json.loads(command("solve", name, "--json", "--report", "r.html").stdout)["matrix"]
        == "caf\ufffd<.mtx"
    )
    assert "caf\ufffd&lt;.mtx" in (folder / "r.html").read_text("utf-8")


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_while_writing_leaves_the_old_file_and_no_other(tmp_path, ending):
    (tmp_path / "a.mtx.gz").write_text("old")
    words = [sys.executable, "-m", "spargo", "convert", "gallery:star7:70", "a.mtx.gz"]
    with subprocess.Popen(words, cwd=tmp_path) as writer:
        while sum(entry.stat().st_size for entry in tmp_path.glob("*.part") if entry.exists()) == 0:
            assert writer.poll() is None
            time.sleep(0.01)
        writer.send_signal(ending)
    assert writer.returncode == -ending
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a.mtx.gz", "old")]
