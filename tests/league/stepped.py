"""The real server, except that a phase ends when the file `step` appears beside the database, and not by the clock."""

import asyncio
import sys

from qbf_gallery.cli import main


async def stay_until_told(referee, moment):
    referee._state_ends, step = moment, referee.db.with_name("step")
    if referee.match:
        while not step.exists():
            await asyncio.sleep(0.02)
        await asyncio.sleep(0.1)  # for messages that are on their way
        step.unlink()


if __name__ == "__main__":
    from qbf_gallery.league.referee import Referee

    Referee._stay_until = stay_until_told
    sys.exit(main())
