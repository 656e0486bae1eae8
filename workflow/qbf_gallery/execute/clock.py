"""A run's clock, which stands still while the run wants its core and something else has it.

Time in which the run computes, sleeps or waits for a disk is its own. So is time in which its threads wait for each
other. The supervisor imports this, so it must stay light.
"""

import time

from qbf_gallery.execute.processes import Sample

_SUSPENDED_S = 1.0
"""Samples are milliseconds apart. A pause longer than this means that the whole job was held up."""


class Clock:
    def __init__(self, limit: float) -> None:
        self.lost = 0.0
        """The seconds that others have taken from the run."""
        self.delay = 0.0
        """The seconds for which its threads have waited for a core, all added up."""
        self._taken = 0.0
        # Reading a run's output is our work, but a run that prints without end must still reach its time limit.
        self._end_of_free_reading = time.process_time() + limit
        self._elapsed = 0.0
        self._cpu = 0.0
        self._sample = Sample([])
        self._was_ready = True
        self._unexplained = 0.0
        """The seconds since the run was last seen asleep in which it neither computed nor is known to have waited."""
        self._blocked = 0.0
        self._limit = limit
        self._watching = 0.0

    def set_watching(self, running: float, waiting: float) -> None:
        """A run seems to sleep while we answer its watched calls. So far, that has had us compute and wait so long.

        A run that asks about files without end must still reach its limit, so only that much of our work is free.
        """
        share = min(1.0, self._limit / running) if running else 1.0
        self._watching = (running + waiting) * share

    def add_blocked(self, seconds: float) -> None:
        """The run may have been unable to write for this long, because we had not yet read its output."""
        self._blocked += seconds

    def advance(self, elapsed: float, cpu: float, sample: Sample) -> None:
        """Account for the time since the last sample. `elapsed` and `cpu` count from the start of the run."""
        before = self._sample
        waited = sum(max(0.0, delay - before.delays.get(thread, 0.0)) for thread, delay in sample.delays.items())
        self.delay += waited
        if elapsed - self._elapsed > _SUSPENDED_S or self._never_slept(sample):
            waited = elapsed
        self._account(elapsed, cpu, waited)
        self._sample = sample
        self._was_ready = bool(sample.ready)
        if not sample.ready:
            self._unexplained = min(self._unexplained, 0.0)

    def finish(self, elapsed: float, cpu: float, late: float) -> None:
        """Account for the time from the last sample to the run's end, noticed `late` after a sample was due."""
        self._account(elapsed, cpu, elapsed if self._was_ready else max(0.0, late))

    def _never_slept(self, sample: Sample) -> bool:
        before = self._sample
        if sample.ready & before.ready:
            return True
        # A process that has ended takes its delay with it. In a script of brief commands, we go by both samples.
        some_ended = sample.faults_of_ended != before.faults_of_ended or before.delays.keys() - sample.delays.keys()
        return bool(some_ended and self._was_ready and sample.ready)

    def _account(self, elapsed: float, cpu: float, waited: float) -> None:
        """Delays include the threads' waiting for each other, so only time in which none computed can be lost."""
        self._unexplained += (elapsed - self._elapsed) - (cpu - self._cpu)
        lost = min(waited + self._blocked, self._unexplained)
        self._unexplained -= lost
        self._taken = max(0.0, min(self._taken + lost, elapsed - cpu))
        too_much_reading = max(0.0, time.process_time() - self._end_of_free_reading)
        self.lost = max(0.0, min(self._taken + self._watching, elapsed - cpu) - too_much_reading)
        self._elapsed, self._cpu, self._blocked = elapsed, cpu, 0.0
