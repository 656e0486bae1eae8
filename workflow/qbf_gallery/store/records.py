"""A call asks for a run, and a record says what came of it."""

import zlib
from collections.abc import Iterator
from typing import Any, NamedTuple

from qbf_gallery.statuses import Status
from qbf_gallery.tools.programs import Program


class Call(NamedTuple):
    """A run that is asked for."""

    program: Program
    input: str
    format: str
    time: float
    memory: int
    repetition: int = 1
    generation: int = 0
    cores: int = 1

    def key(self) -> str:
        told = self.time if self.program.sees_time_limit else ""
        key = f"{self.program.identity} {self.input} {self.memory} {self.repetition} {self.generation} {told}"
        return key if self.cores == 1 else f"{key} on {self.cores} cores"


class Record(NamedTuple):
    """A run that was made."""

    tool: str
    input: str
    time: float
    memory: int
    repetition: int
    generation: int
    status: str
    answer: str = ""
    wall_s: float = 0.0
    cpu_s: float = 0.0
    memory_mib: float = 0.0
    exit_code: int | None = None
    cause: str = ""
    remeasured: bool = False
    cpu_model: str = ""
    at: float = 0.0
    log: str = ""
    made: dict[str, Any] | None = None
    """What a preprocessor, converter or certification made."""
    statistics: dict[str, str] | None = None
    """By `pattern_key`, the last match in the whole output of each pattern that was sought, or an empty text."""
    not_final: str = ""
    """Why this is no fair measurement, if it is none. It stands until the next `run` measures it again."""
    scratch_mib: int = 0
    """The scratch space that the run used up, if it did."""
    cores: int = 1

    @classmethod
    def of(cls, call: Call, status: str, **fields: Any) -> "Record":
        asked = (call.time, call.memory, call.repetition, call.generation)
        return cls(call.program.identity, call.input, *asked, status, cores=call.cores, **fields)

    def answering(self, call: Call) -> "Record | None":
        """What this run shows about a call of the same tool on the same input, if anything."""
        if call.program.kind == "converter":
            return self
        if (self.memory, self.repetition, self.generation) != (call.memory, call.repetition, call.generation):
            return None
        if self.cores != call.cores:
            return None
        if call.program.sees_time_limit and self.time != call.time:
            return None
        return self.under(call.time)

    def under(self, limit: float) -> "Record | None":
        """What this run would have been under another time limit, if it shows that."""
        if self.status != Status.TIMEOUT and min(self.wall_s, self.time) <= limit:
            return self
        if self.time <= limit:
            return self if self.time == limit else None
        return self.timed_out(limit)

    def timed_out(self, limit: float) -> "Record":
        return self._replace(
            status=Status.TIMEOUT,
            answer="",
            wall_s=limit,
            cpu_s=min(self.cpu_s, limit * self.cores),
            exit_code=None,
            cause="",
            made=None,
            not_final=self.not_final if self.wall_s < limit else "",
            scratch_mib=0,
        )


def pattern_key(pattern: str) -> str:
    """The short name under which a record keeps a statistic. It does not depend on the name of the column."""
    return f"{zlib.crc32(pattern.encode()):08x}"


class Runs:
    """Records by tool and input."""

    def __init__(self) -> None:
        self.by_pair: dict[tuple[str, str], list[Record]] = {}
        self.used: set[str] = set()
        """The logs of the records that `find` has given out."""
        self.stand_ins: list[Record] = []
        """The records that `find` has given out although they are not final, as often as it did."""

    def add(self, record: Record) -> None:
        records = self.by_pair.setdefault((record.tool, record.input), [])
        records.append(record)
        if len(records) > 1:
            records.sort(key=lambda other: (other.at, other.log))

    def remove(self, record: Record) -> None:
        pair = record.tool, record.input
        self.by_pair[pair] = [other for other in self.by_pair[pair] if other.log != record.log]

    def __iter__(self) -> Iterator[Record]:
        return (record for records in self.by_pair.values() for record in records)

    def find(self, call: Call) -> Record | None:
        """The earliest final record that answers the call, so that later runs never change a result.

        If there is none, a record that is not final stands in.
        """
        found = None
        for record in self.by_pair.get((call.program.identity, call.input), ()):
            if seen := record.answering(call):
                found = seen
                if not seen.not_final:
                    break
        if found:
            self.used.add(found.log)
            if found.not_final:
                self.stand_ins.append(found)
        return found
