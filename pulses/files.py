"""Write a set of output files completely, or not at all."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from secrets import token_hex
from shutil import rmtree
from typing import BinaryIO

from pulses.errors import InputError
from pulses.interrupts import uninterrupted

Content = str | bytes | Callable[[BinaryIO], None]
"""What a file holds, or a function that streams it."""


def write_atomically(directory: Path, files: Mapping[str, Content]) -> list[Path]:
    """Write `files`, keyed by their paths within `directory`, and return where they went.

    After a failure or Ctrl-C, either all of them are written, or no file or directory has been
    added or changed. Text is UTF-8.
    """
    with transaction(directory) as changes:
        for name, content in files.items():
            changes.write(name, content)
    return [directory / name for name in files]


@dataclass
class Transaction:
    """Changes to a directory, which all take effect when the `transaction` block ends."""

    directory: Path
    staging: Path
    staged: dict[Path, Path] = field(default_factory=dict)
    """The place of each new file, by its path in `staging`."""
    moved: dict[Path, Path] = field(default_factory=dict)

    def write(self, name: str, content: Content) -> Path:
        """Return where the file can be read in the meantime."""
        path = self.staging / str(len(self.staged))
        self.staged[path] = self._within(name)
        with path.open("wb") as file:
            if callable(content):
                content(file)
            else:
                file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        return path

    def move(self, name: str, new_name: str) -> None:
        """Rename a file that is there now, before the new ones arrive."""
        self.moved[self._within(name)] = self._within(new_name)

    def remove(self, name: str) -> None:
        self.moved[self._within(name)] = self.staging / f"{len(self.moved)}.removed"

    def _within(self, name: str) -> Path:
        path = Path(name)
        if path.anchor or not path.parts or ".." in path.parts:
            raise InputError(f"'{name}' is not the name of a file within {self.directory}.")
        return self.directory / path

    def _renames(self) -> list[tuple[Path, Path]]:
        """The last is never undone, so a single file is replaced without a moment's absence."""
        targets = list(self.staged.values())[:-1]
        replaced = [path for path in targets if path.is_file() and path not in self.moved]
        backups = [(path, self.staging / f"{index}.old") for index, path in enumerate(replaced)]
        return [*self.moved.items(), *backups, *self.staged.items()]


@contextmanager
def transaction(directory: Path) -> Iterator[Transaction]:
    """Make all of the block's changes or, after a failure or Ctrl-C, none."""
    try:
        existing = next(path for path in (directory, *directory.parents) if path.exists())
        # Staging beside the targets keeps the renames on one file system. It is an ordinary
        # directory, because on Windows the files from tempfile's private ones stay private.
        changes = Transaction(directory, existing / f".ionc-{token_hex(8)}")
        with ExitStack() as cleanup:
            with uninterrupted():
                changes.staging.mkdir()
                cleanup.callback(rmtree, changes.staging, ignore_errors=True)
            yield changes
            with uninterrupted(), cleanup:
                _rename_all(changes._renames())
    except OSError as error:
        raise InputError(
            f"{directory}: cannot write there ({error.strerror}). Nothing was changed. "
            "Make room, or choose another directory."
        ) from None


def _rename_all(renames: Sequence[tuple[Path, Path]]) -> None:
    """Undo every step if one fails."""
    with ExitStack() as undo:
        for source, target in renames:
            for parent in reversed(target.parents):
                if not parent.exists():
                    parent.mkdir()
                    undo.callback(parent.rmdir)
            os.replace(source, target)
            undo.callback(os.replace, target, source)
        undo.pop_all()
