"""The files of a tar or zip archive, read into memory one by one, so that no name can reach the disk."""

import contextlib
import tarfile
import zipfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from xopen import xopen

from qbf_gallery import tarballs
from qbf_gallery.edition.sources import MOST_FILES
from qbf_gallery.errors import InputError
from qbf_gallery.formulas.compression import check_size
from qbf_gallery.formulas.refusal import FormulaError


class Entry(NamedTuple):
    name: str
    data: bytes
    refusal: str = ""


def is_archive(path: Path) -> bool:
    with contextlib.suppress(Exception), xopen(path, "rb", threads=0) as stream:  # reading it will tell why
        head = stream.read(512)
        return head.startswith(b"PK\3\4") or head[257:262] == b"ustar"
    return False


def entries(path: Path) -> Iterator[Entry]:
    packed, unpacked = path.stat().st_size, 0
    try:
        for count, (name, size, read) in enumerate(_zip(path) if tarballs.is_zip(path) else _tar(path)):
            if count >= MOST_FILES:
                raise InputError(f"{path}: a set has at most {MOST_FILES:,} files")
            unpacked += size
            check_size(size, packed)
            if tarballs.is_bomb(unpacked, packed):
                raise FormulaError("expands more than 1,000-fold, the limit, and may be a decompression bomb")
            inner = PurePosixPath(name.replace("\\", "/"))
            if tarballs.leads_outside(name):
                yield Entry(name, b"", "its name leads out of the archive")
            else:
                yield Entry(str(inner), read()) if read else Entry(str(inner), b"", "a link or device, not a file")
    except FormulaError as error:
        raise InputError(f"{path}: {error.reason}") from None
    except Exception as error:
        if not tarballs.is_damage(error):
            raise
        raise InputError(f"{path}: the archive is damaged, encrypted or cut short ({error})") from None


def _zip(path: Path) -> Iterator[tuple]:
    with zipfile.ZipFile(path) as archive:
        for info in (info for info in archive.infolist() if not info.is_dir()):
            yield info.filename, info.file_size, lambda info=info: archive.read(info)


def _tar(path: Path) -> Iterator[tuple]:
    with xopen(path, "rb", threads=0) as stream, tarfile.open(fileobj=stream, mode="r|") as archive:
        for info in (info for info in archive if not info.isdir()):
            file = archive.extractfile(info) if info.isfile() else None
            yield info.name, info.size, file and file.read
        if archive.fileobj.tell() < archive.offset + tarfile.BLOCKSIZE:  # tarfile takes a cut at a header for the end
            raise EOFError("its end marker is missing")
