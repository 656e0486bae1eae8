"""Decompression that stops at a bomb."""

import io

from xopen import xopen

from qbf_gallery.formulas import refusal
from qbf_gallery.formulas.refusal import FormulaError


def decompressed(data: bytes) -> bytes:
    """What the data holds, be it plain, gz, bz2, xz or zst."""
    check_size(len(data), len(data))
    packed = io.BytesIO(data)  # which has no name for xopen to judge by
    with xopen(packed, "rb", threads=0) as stream:
        if stream is packed:
            return data
        unpacked = io.BytesIO()
        try:
            while chunk := stream.read(2**22):
                unpacked.write(chunk)
                check_size(unpacked.tell(), packed.tell())
        except (FormulaError, MemoryError):
            raise
        except Exception as error:  # each codec, and each library that xopen may choose for it, has its own class
            raise FormulaError(f"the compressed data is damaged or cut short ({error})") from None
        return unpacked.getvalue()


def check_size(size: int, packed_size: int) -> None:
    if size > refusal.MAX_BYTES:
        raise FormulaError(f"larger than the limit of {refusal.MAX_BYTES / 2**30:g} GiB, uncompressed")
    if size > max(refusal.BYTES_AT_ANY_RATIO, refusal.MAX_RATIO * packed_size):
        raise FormulaError(f"expands more than {refusal.MAX_RATIO}-fold, the limit, and may be a decompression bomb")
