"""Formulas and certificates, compressed, each stored once under its SHA-256."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path

import zstandard

from qbf_gallery.errors import GalleryError
from qbf_gallery.files import file_hash, replacing


class Objects:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._decompressor = zstandard.ZstdDecompressor()

    def path(self, digest: str) -> Path:
        return self.folder / f"{digest}.zst"

    def __contains__(self, digest: str) -> bool:
        return os.path.exists(f"{self.folder}/{digest}.zst")

    def put(self, data: bytes) -> str:
        digest = hashlib.sha256(data).hexdigest()
        return digest if digest in self else self.put_pieces([data])

    def put_pieces(self, pieces: Iterable[bytes]) -> str:
        """Store a file without holding all of it, compressed or not."""
        digest, compressor = hashlib.sha256(), zstandard.ZstdCompressor(write_checksum=True)
        self.folder.mkdir(parents=True, exist_ok=True)
        partial = self.folder / f".partial-{os.urandom(6).hex()}"
        try:
            with compressor.stream_writer(partial.open("wb")) as writer:
                for piece in pieces:
                    digest.update(piece)
                    writer.write(piece)
            partial.replace(self.path(digest.hexdigest()))
        finally:
            partial.unlink(missing_ok=True)
        return digest.hexdigest()

    def put_file(self, file: Path) -> str:
        digest = file_hash(file)
        if digest not in self:
            with replacing(self.path(digest)) as partial, file.open("rb") as source, partial.open("wb") as target:
                zstandard.ZstdCompressor(write_checksum=True).copy_stream(source, target, file.stat().st_size)
        return digest

    def get(self, digest: str) -> bytes:
        try:
            data = self._decompressor.decompressobj().decompress(self.path(digest).read_bytes())
        except zstandard.ZstdError:
            data = b""
        self._check(digest, hashlib.sha256(data).hexdigest())
        return data

    def copy(self, digest: str, target: Path | str) -> None:
        """Unpack in bounded memory. A damaged object must never reach a solver, which might answer it."""
        found = hashlib.sha256()
        with open(f"{self.folder}/{digest}.zst", "rb", buffering=0) as source, open(target, "wb") as file:
            try:
                for chunk in self._decompressor.read_to_iter(source):
                    found.update(chunk)
                    file.write(chunk)
            except zstandard.ZstdError:
                pass
        self._check(digest, found.hexdigest())

    def _check(self, digest: str, found: str) -> None:
        if found != digest:
            raise GalleryError(f"{self.path(digest)} is damaged; delete it and run the edition again")
