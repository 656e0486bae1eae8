"""What is kept of a run's output. The supervisor imports this, so it must stay light."""

import re

KEPT = 4096
"""The bytes that a log keeps at each end of each stream."""
CUT = re.compile(rb"\n\[\d+ bytes left out\]\n")
_LONGEST_LINE = 1 << 16


def last_matches(patterns: list[str], text: bytes) -> dict[str, str]:
    """For each pattern that occurs in the text, what its group holds the last time."""
    found = {}
    # A solver may print a figure on every line. Looking at the last lines first saves collecting all the others.
    last_lines = text[-512:].partition(b"\n")[2]
    for pattern in patterns:
        search = re.compile(pattern.encode(), re.MULTILINE).findall
        if matches := search(last_lines) or search(text):
            found[pattern] = matches[-1][:100].decode(errors="replace")
    return found


class Stream:
    """The head and tail of an output, and what its lines say, however long it is."""

    def __init__(self, watched: list[bytes], patterns: list[str]) -> None:
        self.lines: set[bytes] = set()
        """The watched texts that started a line. One that ends in a newline must be the whole line."""
        self.statistics: dict[str, str] = {}
        self._watched = sorted(watched, key=len, reverse=True)
        self._starts = {b"\n" + text.rstrip() for text in watched}
        self._patterns = patterns
        self._head = self._tail = b""
        self._size = 0
        self._unfinished = b"\n"

    def add(self, chunk: bytes) -> None:
        self._size += len(chunk)
        room = KEPT - len(self._head)
        self._head += chunk[:room]
        self._tail = (self._tail + chunk[room:][-KEPT:])[-KEPT:]
        self._scan(chunk)

    def finish(self) -> bytes:
        """Read a last line that has no newline, and return the text for the log."""
        self._scan(b"\n")
        left_out = self._size - len(self._head) - len(self._tail)
        return self._head + (b"\n[%d bytes left out]\n" % left_out if left_out else b"") + self._tail

    def _scan(self, chunk: bytes) -> None:
        text = self._unfinished + chunk
        end = text.rfind(b"\n")
        whole_lines, self._unfinished = text[:end], text[end : end + _LONGEST_LINE]
        self.statistics.update(last_matches(self._patterns, whole_lines))
        for start in self._starts:
            for rest in whole_lines.split(start)[1:]:
                self._read_line(start[1:] + rest.partition(b"\n")[0])

    def _read_line(self, line: bytes) -> None:
        """If one watched text starts with another, a line counts only for the longer."""
        trimmed = line.rstrip() + b"\n"
        for text in self._watched:
            if line.startswith(text) or trimmed == text:
                self.lines.add(text)
                return
