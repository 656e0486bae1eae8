"""Which parts of the file system can belong to a tool."""

import enum
import functools
import os
from collections.abc import Iterable, Sequence


class Zone(enum.Enum):
    OPEN = "A run may read it, and it then belongs to the tool."
    SYSTEM = "A run may read it, and it belongs to no tool."
    PASSING = "It is other programs' passing state, which a sandbox leaves out and no tool depends on."
    HIDDEN = "It holds results, formulas, answers or keys. A sandbox hides it, and it belongs to no tool."
    RIVAL = "It is another entry's folder, which a sandbox hides."


_SYSTEM = ("/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/etc", "/sys", "/var/cache", "/var/lib/sss/mc")
_PACKAGE_STORES = ("/nix/store", "/gnu/store", "/snap")
# People install their own builds here, although the folders around them are the system's.
_OWN = ("/usr/local", "/usr/src", "/dev/shm", "/run/user", "/run/media")
# Every Java machine, and every batch of ours, keeps a folder of such a name among the temporary files.
_PASSING_NAMES = ("hsperfdata_", "qbf-gallery-run-")
SCRATCH_PREFIX = _PASSING_NAMES[1]


@functools.cache
def system_folders() -> tuple[str, ...]:
    """Those that exist here. Some are links to others."""
    below_usr = [f"/usr/{name}" for name in sorted(os.listdir("/usr"))]
    return tuple(path for path in (*_SYSTEM, *_PACKAGE_STORES, *below_usr) if path not in _OWN and os.path.isdir(path))


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def ancestors(path: str) -> list[str]:
    """The folders above an absolute path, from the top down, without the root."""
    return [path[:end] for end in range(1, len(path)) if path[end] == "/"]


def first_found(name: str, folders: Iterable[str]) -> str:
    """The path that a search of these folders in turn leads to, or nothing."""
    paths = (os.path.join(folder, name) for folder in folders)
    return next((path for path in paths if os.path.isfile(path)), "")


def _places_on_the_way(path: str) -> list[str]:
    """Where a path really is and, if it is a link, each place that it leads through."""
    places: list[str] = []
    while True:
        folder, name = os.path.split(path)
        place = os.path.join(os.path.realpath(folder), name)
        if place in places:  # The links form a circle.
            return places
        places.append(place)
        if not os.path.islink(place):
            return places
        path = os.path.join(os.path.dirname(place), os.readlink(place))


class Zones:
    """The zone of every path without links in it. A path is in the zone of its folder, unless it begins another."""

    def __init__(
        self,
        fixed: Iterable[str] = (),
        named: Sequence[str] = (),
        hidden: Iterable[str] = (),
        rivals: Iterable[str] = (),
    ) -> None:
        """`fixed` folders count as the system's. What the edition has `named` as the tool's is never a rival's."""
        self._beginnings = dict.fromkeys(("/usr", "/dev", "/proc", *_SYSTEM, *_PACKAGE_STORES), Zone.SYSTEM)
        self._beginnings["/run"] = Zone.PASSING
        self._beginnings |= dict.fromkeys(_OWN, Zone.OPEN)
        on_the_way = [place for path in named for place in _places_on_the_way(path)]
        own = [os.path.realpath(path) for path in named]
        own = [path for path in own if self.of(path) is not Zone.SYSTEM]
        for folder in map(os.path.realpath, rivals):
            # A link such as `latest` may lead into another entry's folder, which the two then share.
            is_shared = any(is_within(place, folder) for place in on_the_way)
            if self.of(folder) is Zone.OPEN and not is_shared and not any(is_within(folder, path) for path in own):
                self._beginnings[folder] = Zone.RIVAL
        self._beginnings |= dict.fromkeys(own, Zone.OPEN)
        self._beginnings |= dict.fromkeys(map(os.path.realpath, hidden), Zone.HIDDEN)
        self._beginnings |= dict.fromkeys(fixed, Zone.SYSTEM)

    def below(self, outer: Zone, path: str, name: str) -> Zone:
        """The zone of `path`, which is the entry `name` of a folder in the zone `outer`."""
        if name.startswith(_PASSING_NAMES) and outer is Zone.OPEN:
            return Zone.PASSING
        return self._beginnings.get(path, outer)

    def of(self, path: str) -> Zone:
        zone = Zone.OPEN
        for place in (*ancestors(path), path):
            zone = self.below(zone, place, os.path.basename(place))
        return zone


def is_system(path: str) -> bool:
    return Zones().of(os.path.realpath(path)) is Zone.SYSTEM
