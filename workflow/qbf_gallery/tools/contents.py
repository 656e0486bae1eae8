"""What is at a path now, and the store's copies of tools' files. No unchanged file is read twice."""

import contextlib
import errno
import os
import shutil
import stat
import time
from dataclasses import dataclass, field
from pathlib import Path

from qbf_gallery.files import file_hash, replacing

ABSENT, FOLDER, LINK, FILE = "absent", "folder", "link", "file"
# A file that has only just changed can change again within the same tick of the file system's clock.
_SETTLED_NS = 2_000_000_000
_NOT_THERE = (errno.ENOENT, errno.ENOTDIR, errno.EACCES, errno.EPERM, errno.ELOOP, errno.ENAMETOOLONG)


@dataclass(frozen=True)
class Entry:
    """What is at a path. Pipes, sockets, devices and what the user may not read count as absent."""

    kind: str
    content: str = ""
    """A file's SHA-256, or a link's target."""
    executable: bool = False
    modified: int = field(default=0, compare=False)
    """It is kept for Python's sources alone, whose compiled forms are valid only beside a source of the same age."""


NOTHING = Entry(ABSENT)


def kind_at(path: str) -> str:
    try:
        return _kind(os.lstat(path))
    except OSError:
        return ABSENT


def _kind(status: os.stat_result) -> str:
    return {stat.S_IFDIR: FOLDER, stat.S_IFLNK: LINK, stat.S_IFREG: FILE}.get(stat.S_IFMT(status.st_mode), ABSENT)


def _stamp(status: os.stat_result) -> str:
    return f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


class Contents:
    def __init__(self, folder: Path | None = None) -> None:
        """Hashes are remembered in `folder` once that exists. Without a folder, nothing can be kept."""
        self._folder = folder
        self._hashes: dict[str, str] = {}
        if folder and (folder / "hashes").exists():
            lines = (line.partition(" ") for line in (folder / "hashes").read_text(errors="replace").splitlines())
            self._hashes = {stamp: digest for stamp, _, digest in lines if len(digest) == 64}

    def at(self, path: str) -> Entry:
        try:
            status = os.lstat(path)
            kind = _kind(status)
            if kind == LINK:
                return Entry(LINK, os.readlink(path))
            if kind != FILE:
                return Entry(kind)
            stamp = _stamp(status)
            digest = self._hashes.get(stamp) or file_hash(Path(path))
        except OSError as error:
            if error.errno not in _NOT_THERE:
                raise
            return NOTHING
        if stamp not in self._hashes and time.time_ns() - status.st_ctime_ns > _SETTLED_NS:
            self._remember(stamp, digest)
        return Entry(FILE, digest, bool(status.st_mode & 0o111), int(status.st_mtime) if path.endswith(".py") else 0)

    def _remember(self, stamp: str, digest: str) -> None:
        self._hashes[stamp] = digest
        if self._folder:
            # The store may be read-only, or not made yet. The file is then hashed again next time.
            with contextlib.suppress(OSError), open(self._folder / "hashes", "a") as file:
                file.write(f"{stamp} {digest}\n")

    def copy_of(self, entry: Entry) -> Path:
        """Where the store keeps a file. Its mode and age are in the name, since hard links share them."""
        assert self._folder
        return self._folder / "files" / f"{entry.content}-{int(entry.executable)}-{entry.modified}"

    def keep(self, path: str, entry: Entry) -> bool:
        """Make sure that the store has a copy of `entry`. This fails if `path` holds something else by now."""
        if self.copy_of(entry).exists():
            return True
        with contextlib.suppress(_Changed), replacing(self.copy_of(entry)) as partial:
            if kind_at(path) != FILE:
                raise _Changed
            shutil.copyfile(path, partial)
            if file_hash(partial) != entry.content:
                raise _Changed
            partial.chmod(0o755 if entry.executable else 0o644)
            if entry.modified:
                os.utime(partial, (entry.modified, entry.modified))
        return self.copy_of(entry).exists()


class _Changed(Exception):
    """The file changed between being hashed and being copied."""
