import errno
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from pulses import InputError, write_atomically
from pulses.files import transaction

FILES = {"old.txt": "new", "deep/er.bin": b"\0", "last.txt": "π"}
FULL_DISK = OSError(errno.ENOSPC, "No space left on device")


def tree(root):
    return {path: path.is_file() and path.read_bytes() for path in root.rglob("*")}


def fail_third_call(monkeypatch, name, error):
    real, calls = getattr(os, name), []

    def failing(*arguments):
        calls.append(arguments)
        if len(calls) == 3:
            raise error
        return real(*arguments)

    monkeypatch.setattr(os, name, failing)


def test_files_are_written_with_their_directories_and_nothing_else(tmp_path):
    paths = write_atomically(tmp_path / "out", FILES)
    assert [path.read_bytes() for path in paths] == [b"new", b"\0", "π".encode()]
    assert set(tree(tmp_path)) == {*paths, tmp_path / "out", tmp_path / "out" / "deep"}


@pytest.mark.parametrize("directory", [".", "not/yet"])
@pytest.mark.parametrize("step", ["fsync", "replace"])
@pytest.mark.parametrize(
    ("error", "raised"), [(FULL_DISK, InputError), (KeyboardInterrupt(), KeyboardInterrupt)]
)
def test_a_failure_changes_nothing(tmp_path, monkeypatch, directory, step, error, raised):
    (tmp_path / "old.txt").write_text("old")
    before = tree(tmp_path)
    fail_third_call(monkeypatch, step, error)
    with pytest.raises(raised):
        write_atomically(tmp_path / directory, FILES)
    assert tree(tmp_path) == before


def test_a_directory_in_the_way_is_left_alone(tmp_path):
    (tmp_path / "last.txt").mkdir()
    with pytest.raises(InputError, match="Nothing was changed"):
        write_atomically(tmp_path, FILES)
    assert list(tree(tmp_path)) == [tmp_path / "last.txt"]


def test_a_name_cannot_leave_the_directory(tmp_path):
    with pytest.raises(InputError, match="within"):
        write_atomically(tmp_path / "out", {"../stray": ""})


def test_any_thread_may_write(tmp_path):
    with ThreadPoolExecutor() as pool:
        (path,) = pool.submit(write_atomically, tmp_path, {"note": "1"}).result()
    assert path.read_text() == "1"


def test_a_failure_brings_back_the_files_to_move_or_remove(tmp_path, monkeypatch):
    for name in ("stale", "earlier"):
        (tmp_path / name).write_text(name)
    before = tree(tmp_path)
    fail_third_call(monkeypatch, "replace", FULL_DISK)
    with pytest.raises(InputError, match="Nothing was changed"), transaction(tmp_path) as changes:
        changes.remove("stale")
        changes.move("earlier", "aside/earlier")
        changes.write("earlier", "new")
    assert tree(tmp_path) == before


def test_files_are_staged_with_ordinary_permissions(tmp_path):
    """On Windows, a file keeps the permissions of the directory in which it was made."""
    (ordinary := tmp_path / "ordinary").mkdir()
    (ordinary / "file").touch()
    with transaction(tmp_path) as changes:
        assert changes.write("note", "1").parent.stat().st_mode == ordinary.stat().st_mode
    assert (tmp_path / "note").stat().st_mode == (ordinary / "file").stat().st_mode
