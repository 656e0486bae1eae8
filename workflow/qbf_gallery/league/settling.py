"""The server's work between matches: seeking certificates, and checking those that players submit."""

import asyncio
import logging
from pathlib import Path

from qbf_gallery.errors import UndecidedError
from qbf_gallery.league import evidence, submissions
from qbf_gallery.league.database import transaction
from qbf_gallery.league.proving import Budget
from qbf_gallery.league.workers import FAILURES, Worker

log = logging.getLogger(__name__)


class Settler:
    """Searches and checks have a worker each, so that a player never waits for a search."""

    def __init__(self, db: Path, budget: Budget) -> None:
        self.db, self.budget = db, budget
        self.match_finished, self.submitted = asyncio.Event(), asyncio.Event()
        self._seeker, self._checker = Worker(idle=True), Worker(idle=True)
        # Matches whose search broke down, as for want of a solver. It is tried again after a restart.
        self._postponed: set[int] = set()

    async def run(self) -> None:
        await asyncio.gather(self._seek(), self._check_submissions())

    async def _seek(self) -> None:
        while True:
            self.match_finished.clear()
            number = await asyncio.to_thread(self._next_match)
            if number is None:
                await self.match_finished.wait()
                continue
            try:
                await self._seeker.run(evidence.seek, self.db, number, self.budget)
            except UndecidedError as error:
                await asyncio.to_thread(self._note_search, number)
                log.info("match %d has no certificate: %s", number, error)
            except Exception as error:  # nothing that goes wrong in a search may end the matches
                self._postponed.add(number)
                is_fault = not isinstance(error, FAILURES)
                log.error("the search for a certificate of match %d failed: %s", number, error, exc_info=is_fault)
            else:
                await asyncio.to_thread(self._note_search, number)
                log.info("match %d has a certificate", number)

    def _next_match(self) -> int | None:
        """Unrated matches come first, then those that rest on a known answer, and among equals the latest."""
        with transaction(self.db) as db:
            matches = db.execute(
                """SELECT id FROM matches WHERE state = 'finished' AND rules = 'evidence' AND sought < ?
                   AND id NOT IN (SELECT match FROM certificates)
                   ORDER BY answer IS NOT NULL, evidence != 'known answer', id DESC""",
                (self.budget.seconds,),
            ).fetchall()
        return next((match["id"] for match in matches if match["id"] not in self._postponed), None)

    def _note_search(self, number: int) -> None:
        with transaction(self.db, write=True) as db:
            db.execute("UPDATE matches SET sought = ? WHERE id = ?", (self.budget.seconds, number))

    async def _check_submissions(self) -> None:
        while True:
            self.submitted.clear()
            submission = await asyncio.to_thread(submissions.next_waiting, self.db)
            if submission is None:
                await self.submitted.wait()
                continue
            fault = ""
            try:
                await self._checker.run(submissions.check, self.db, submission, self.budget.mebibytes)
            except FAILURES as error:
                fault = str(error) or "out of memory"
            except Exception:  # no file that a player sends may end the matches
                log.exception("the check of submission %d failed", submission)
                fault = "the server failed to check it"
            await asyncio.to_thread(submissions.close, self.db, submission, fault)
