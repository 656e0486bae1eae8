"""Logs end up in reports and archives, so what they tell about the organiser is taken out before they are stored."""

import contextlib
import functools
import os
import pwd
import re
from collections.abc import Mapping
from pathlib import Path

from qbf_gallery.execute.streams import CUT, KEPT
from qbf_gallery.tools.programs import Program

_FOLDERS = re.compile(rb"(?<![\w.:/<*)}\x80-\xff-])/(?:[\w.~+@\x80-\xff-]+/)+|(?<=[\w/]:)/(?:[\w.~+@\x80-\xff-]+/)+")
_SWITCH = re.compile(r"[\d.,]{0,7}[kmg]?|true|false|yes|no|on|off|c|c\.utf-8", re.IGNORECASE)


def without_folders(text: bytes) -> bytes:
    """Each absolute path is cut down to its last part."""
    return _FOLDERS.sub(b".../", text) if b"/" in text else text


def short_word(word: str) -> str:
    """A word of a command without the organiser's folders."""
    path = re.fullmatch(r"(-[^=]*=)?/.*/([^/\s]*)", word)
    return (path[1] or "") + path[2] if path else os.fsdecode(without_folders(os.fsencode(word)))


def is_switch(value: str) -> bool:
    """A small number or a yes or no, which steers a tool and is no secret."""
    return bool(_SWITCH.fullmatch(value))


def public_variables(variables: Mapping[str, str]) -> dict[str, str]:
    """Any value that might be a secret is left for the reader's own environment to give."""
    return {name: value if is_switch(value) else f"${name}" for name, value in variables.items()}


def variable_lines(variables: Mapping[str, Mapping[str, str]]) -> list[str]:
    """For a README: a line for each of these tools that sets variables."""
    lines = []
    for tool, own in variables.items():
        if settings := [f"{name}={value}" for name, value in sorted(public_variables(own).items())]:
            lines.append(f"Variables of {tool}: {' '.join(settings)}")
    return lines


def private_folders(program: Program) -> set[str]:
    files = [program.argv[0], *program.files] if program.argv else []
    folders = {os.path.dirname(file) for file in files} | {os.getcwd(), os.path.expanduser("~")}
    return {folder for folder in folders if folder != "/"}


@functools.cache
def _own_names() -> dict[str, str]:
    host = os.uname().nodename
    names = {host: "<host>", host.partition(".")[0]: "<host>"}
    with contextlib.suppress(KeyError):
        names[pwd.getpwuid(os.getuid()).pw_name] = "<user>"
    return names


class Censor:
    def __init__(self, program: Program, scratch: Path) -> None:
        secrets = {value: f"<{name}>" for name, value in program.variables.items() if not is_switch(value)}
        folders = dict.fromkeys(private_folders(program), "...")
        self._replacements = _encoded({**_own_names(), **folders, **secrets, f"{scratch}/": "", str(scratch): "."})
        texts = b"|".join(map(re.escape, sorted(self._replacements, key=len, reverse=True)))
        self._pattern = re.compile(rb"(?<![A-Za-z0-9])(?:%b)(?:(?<=/)|(?![A-Za-z0-9]))" % texts)

    def stream(self, text: bytes) -> bytes:
        """Censor a stream whose middle may be left out. A secret or a path that the cut goes through is dropped."""
        if not (cut := CUT.match(text, KEPT)):
            return self(text)
        head, tail = text[:KEPT], text[cut.end() :]
        begun = max((_overlap(head, private) for private in self._replacements), default=0)
        ended = max((_overlap(private, tail) for private in self._replacements), default=0)
        head = re.sub(rb"/[^\s/]*\Z", b"/", head[: len(head) - begun])
        tail = re.sub(rb"\A\S*/", b".../", tail[ended:])
        return self(head) + cut[0] + self(tail)

    def __call__(self, text: bytes) -> bytes:
        if any(private in text for private in self._replacements):
            text = self._pattern.sub(lambda match: self._replacements[match[0]], text)
        return without_folders(text)


def _overlap(left: bytes, right: bytes) -> int:
    """The length of the longest end of `left` with which `right` starts."""
    return next((size for size in range(min(len(left), len(right)), 0, -1) if left.endswith(right[:size])), 0)


def _encoded(replacements: Mapping[str, str]) -> dict[bytes, bytes]:
    return {os.fsencode(text): os.fsencode(stand_in) for text, stand_in in replacements.items() if text}
