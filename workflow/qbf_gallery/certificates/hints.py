"""Hints in the comment section of a certificate. Nothing here is trusted.

Each line after the heading is one block of 32-bit words: split into byte planes, compressed and in Base64. First come
the *keys* of the nodes that the hints speak of, from which their places among the gates follow; then the hints.
"""

import base64
import binascii
import io
import re
from collections.abc import Iterator

import numpy as np
import zstandard

from qbf_gallery.certificates.kernels import Array
from qbf_gallery.jit import Kernel

VERSION = 1
_MOST_BLOCK_BYTES = 1 << 28
_KEYS_PER_BLOCK = 1 << 20


def pack(words: Array) -> bytes:
    planes = words.astype("<u4", copy=False).view(np.uint8).reshape(-1, 4).T
    return base64.b64encode(zstandard.compress(planes.tobytes(), 1)) + b"\n"


def heading(keys: Array) -> bytes:
    """What goes before the packed hints."""
    blocks = [pack(keys[at : at + _KEYS_PER_BLOCK]) for at in range(0, len(keys), _KEYS_PER_BLOCK)]
    return b"".join([b"qbf-gallery hints %d %d\n" % (VERSION, len(keys)), *blocks])


def read(data: bytes, start: int, most_nodes: int) -> tuple[Array, Iterator[Array]] | None:
    """The keys and the blocks of hints in the comments from `start` on, if there are any that can be used."""
    found = re.compile(rb"^qbf-gallery hints (\d{1,9}) (\d{1,10})\r?\n", re.MULTILINE).search(data, start)
    if found is None or int(found[1]) != VERSION or int(found[2]) > most_nodes:
        return None
    keys, filled = np.empty(int(found[2]), np.int32), 0
    blocks = _blocks(data, found.end(), 4 * _KEYS_PER_BLOCK + 400 * most_nodes)
    for block in blocks:
        if filled + len(block) > len(keys) or block.max(initial=0) >= 4 * most_nodes + 4:
            break
        keys[filled : filled + len(block)] = block
        filled += len(block)
        if filled == len(keys):
            return keys, blocks
    return None


def _blocks(data: bytes, start: int, most_bytes: int) -> Iterator[Array]:
    lines = io.BytesIO(data)
    lines.seek(start)
    for line in lines:
        try:
            frame = base64.b64decode(line)
            if not 0 <= zstandard.frame_content_size(frame) <= min(most_bytes, _MOST_BLOCK_BYTES):
                return
            planes = np.frombuffer(zstandard.decompress(frame), np.uint8).reshape(4, -1)
        except (binascii.Error, zstandard.ZstdError, ValueError):
            return
        yield np.stack(list(planes), axis=1).view("<u4").ravel()


def gate_literals(keys: Array, inputs: int) -> Array:
    """The AIGER literal of each node that has a key other than 0.

    Gates are sorted by key. Decision lists, whose keys are 2 modulo 4, are made from the output towards the last rule,
    so they are sorted backwards.
    """
    literals = np.zeros(len(keys), np.int32)
    _place(keys, inputs, np.zeros(int(keys.max(initial=0)) + 1, np.int64), literals)
    return literals


@Kernel
def _place(keys: Array, inputs: int, places: Array, literals: Array) -> None:
    for key in keys:
        places[key] += 1
    first = inputs + 1
    for key in range(1, len(places)):
        count = places[key]
        places[key] = first + count - 1 if key & 3 == 2 else first
        first += count
    for node in range(len(keys)):
        key = keys[node]
        if key:
            literals[node] = 2 * places[key]
            places[key] += -1 if key & 3 == 2 else 1
