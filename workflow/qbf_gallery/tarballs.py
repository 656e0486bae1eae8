"""Tar files whose bytes depend on the content alone, written and unpacked as streams."""

import contextlib
import io
import os
import shutil
import tarfile
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath

from xopen import xopen

from qbf_gallery.errors import GalleryError, InputError
from qbf_gallery.files import replacing

MOST_MEMBERS = 5_000_000
_BLOCK = 1 << 20


def check_name(path: Path) -> None:
    if not path.name.endswith((".tar.gz", ".tar.zst")):
        raise InputError(f"{path}: the name must end in .tar.gz or .tar.zst")


@contextlib.contextmanager
def writing(path: Path) -> Iterator[Callable[[str, Path | bytes], None]]:
    """Yield a function that adds a file. If anything fails, nothing is left."""
    check_name(path)
    with (
        replacing(path) as partial,
        xopen(partial, "wb", threads=0, compresslevel=3) as stream,
        tarfile.open(fileobj=stream, mode="w|", bufsize=1 << 16, copybufsize=1 << 16) as tar,  # type: ignore[call-overload]
    ):

        def add(name: str, content: Path | bytes) -> None:
            info = tarfile.TarInfo(name)
            info.size = len(content) if isinstance(content, bytes) else content.stat().st_size
            info.mode = 0o755 if isinstance(content, Path) and content.stat().st_mode & 0o100 else 0o644
            with io.BytesIO(content) if isinstance(content, bytes) else content.open("rb") as file:
                tar.addfile(info, file)

        yield add


def is_zip(path: Path) -> bool:
    """This goes by the start, since `zipfile.is_zipfile` also finds a zip file that lies at the end of a tar file."""
    with path.open("rb") as file:
        return file.read(4) in (b"PK\3\4", b"PK\5\6")


def leads_outside(name: str) -> bool:
    path = PurePosixPath(name.replace("\\", "/"))
    return path.is_absolute() or ".." in path.parts


def is_bomb(unpacked: int, packed: int) -> bool:
    return unpacked > max(1 << 32, 1000 * packed)


def is_damage(error: Exception) -> bool:
    """Each codec, and each library that xopen may choose for it, has its own class of error."""
    if isinstance(error, OSError) and error.errno:
        return isinstance(error, FileExistsError | NotADirectoryError)
    return not isinstance(error, GalleryError | MemoryError)


def unpack(path: Path, folder: Path) -> None:
    """Only plain files are accepted, each once, and only inside the folder."""
    packed, unpacked = path.stat().st_size, 0
    try:
        with xopen(path, "rb", threads=0) as stream, tarfile.open(fileobj=stream, mode="r|", bufsize=1 << 16) as tar:
            for count, info in enumerate(tar):
                if leads_outside(info.name) or not (info.isfile() or info.isdir()):
                    raise GalleryError(f"{path}: the member {info.name!r} is a link, or would land outside its folder")
                unpacked += info.size
                if count > MOST_MEMBERS or is_bomb(unpacked, packed):
                    raise GalleryError(f"{path} has over {MOST_MEMBERS:,} members, or expands more than 1,000-fold")
                if source := tar.extractfile(info):
                    target = folder / info.name
                    target.parent.mkdir(parents=True, exist_ok=True)
                    with target.open("xb") as file:
                        shutil.copyfileobj(source, file, _BLOCK)
                    if info.mode & 0o100:
                        os.chmod(target, 0o755)
            while stream.read(_BLOCK):  # the compressor's own checksum comes last
                pass
    except Exception as error:
        if not is_damage(error):
            raise
        raise GalleryError(f"{path} is damaged, cut short or no tar archive: {error}") from None
