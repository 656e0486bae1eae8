"""The real server, except that a phase ends when the file `step` appears beside the database, and not by the clock."""

import asyncio
import itertools
import json
import sys
from pathlib import Path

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
    draws = Path(sys.argv[sys.argv.index("--db") + 1]).with_name("draws.json")
    if draws.exists():
        cycle = itertools.cycle(json.loads(draws.read_text()))
        Referee.choose = lambda referee: next(cycle)
    sys.exit(main())
