"""The ulimits of every run, whichever shell started the edition. The supervisor imports this, so it must stay light."""

import resource

_UNLIMITED = resource.RLIM_INFINITY
_RLIMIT_LOCKS = 10
# Each has its name, its number, and the soft limit that runs get. Hard limits stay, so a tool may raise its own.
_STANDARD = (
    ("address space", resource.RLIMIT_AS, _UNLIMITED),
    ("data size", resource.RLIMIT_DATA, _UNLIMITED),
    ("resident size", resource.RLIMIT_RSS, _UNLIMITED),
    ("stack size", resource.RLIMIT_STACK, 8 << 20),
    ("file size", resource.RLIMIT_FSIZE, _UNLIMITED),
    ("core size", resource.RLIMIT_CORE, 0),
    ("CPU time", resource.RLIMIT_CPU, _UNLIMITED),
    ("open files", resource.RLIMIT_NOFILE, 1024),
    ("file locks", _RLIMIT_LOCKS, _UNLIMITED),
    ("locked memory", resource.RLIMIT_MEMLOCK, 64 << 10),
    ("message queues", resource.RLIMIT_MSGQUEUE, 819200),
    ("priority", resource.RLIMIT_NICE, 0),
    ("real-time priority", resource.RLIMIT_RTPRIO, 0),
    ("real-time CPU", resource.RLIMIT_RTTIME, _UNLIMITED),
    # These two count all of a user's processes, so no value is right for one run. It gets the most that it can.
    ("processes", resource.RLIMIT_NPROC, _UNLIMITED),
    ("pending signals", resource.RLIMIT_SIGPENDING, _UNLIMITED),
)
_CAN_END_A_RUN = ("address space", "data size", "stack size", "file size", "CPU time", "open files")


def possible() -> dict[str, int]:
    """The standard limits, except where this process's hard limit is lower. -1 means unlimited."""
    limits = {}
    for name, number, standard in _STANDARD:
        hard = resource.getrlimit(number)[1]
        too_low = hard != _UNLIMITED and (standard == _UNLIMITED or hard < standard)
        limits[name] = hard if too_low else standard
    return limits


def lowered() -> dict[str, int]:
    """The limits that a hard limit keeps below the standard, and which could make a tool fail."""
    limits = possible()
    return {
        name: limits[name] for name, _, standard in _STANDARD if name in _CAN_END_A_RUN and limits[name] != standard
    }


def apply() -> None:
    """Set the limits of this process, from which runs inherit them."""
    limits = possible()
    for name, number, _ in _STANDARD:
        resource.setrlimit(number, (limits[name], resource.getrlimit(number)[1]))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
