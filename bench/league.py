"""How evenly the league hands out the key, and whether a large model delays other clients. All on loopback."""

import argparse
import asyncio
import contextlib
import hashlib
import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

from websockets.asyncio.client import ClientConnection, connect

from qbf_gallery.league import database, solvers


@contextlib.asynccontextmanager
async def league(formula: str, players: int, match: float) -> AsyncIterator[tuple[str, list[str], Path]]:
    with tempfile.TemporaryDirectory() as name:
        path, pool = Path(name, "league.db"), Path(name, "pool")
        pool.mkdir()
        (pool / "formula.cnf").write_text(formula)
        database.create(path)
        with database.transaction(path, write=True) as db:
            tokens = [solvers.add(db, str(number)) for number in range(players)]
        command = [sys.executable, "-m", "qbf_gallery", "league", "serve", "--pool", str(pool), "--db", str(path)]
        command += ["--port", "0", "--registration", "5", "--match", str(match)]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
            try:
                assert server.stderr
                port = next(found[1] for line in server.stderr if (found := re.search(r"127\.0\.0\.1:(\d+)", line)))
                yield f"ws://127.0.0.1:{port}/match_server/sat/", tokens, path
            finally:
                server.terminate()


class Client(ClientConnection):
    """Notes when data arrives. All clients share this process, so each one's coroutine waits for the others'."""

    def data_received(self, data: bytes) -> None:
        self.arrival = time.monotonic()
        super().data_received(data)


async def join(url: str) -> Any:
    socket = await connect(url, proxy=None, max_size=2**25, open_timeout=60, create_connection=Client)
    await socket.recv()
    return socket


async def ask(socket: ClientConnection, kind: str, **fields: Any) -> None:
    await socket.send(json.dumps({"message_type": kind, **fields}))
    assert json.loads(await socket.recv())["result"] == "ok"


async def key_arrival(socket: Client, token: str) -> float:
    await ask(socket, "nextmatch")
    await ask(socket, "registersolver", solver_token=token)
    await ask(socket, "requestinstance")
    await socket.recv()
    await ask(socket, "requestkey")
    return socket.arrival


async def keys(clients: int, matches: int) -> tuple[float, float]:
    """The widest spread of the key's arrivals, and the strongest correlation of their order with an earlier one."""
    async with league("p cnf 2 1\n1 2 0\n", clients, match=1) as (url, tokens, _):
        sockets = [await join(url) for _ in tokens]
        await asyncio.gather(*(ask(socket, "nextmatch") for socket in sockets))
        await key_arrival(sockets[0], tokens[0])  # so that all begin with a whole registration
        rounds = [await asyncio.gather(*map(key_arrival, sockets, tokens)) for _ in range(matches)]
    orders = [list(range(clients))] + [[sorted(times).index(moment) for moment in times] for times in rounds]
    bias = max(abs(statistics.correlation(one, other)) for n, one in enumerate(orders) for other in orders[:n])
    return max(max(times) - min(times) for times in rounds), bias


async def delays(variables: int, probes: int) -> list[float]:
    """The longest delay of a timestamp on an idle server, while a large model arrives, and while it is checked."""
    formula = f"p cnf {variables} {variables}\n" + "".join(
        f"{v} {v % variables + 1} 0\n" for v in range(1, variables + 1)
    )
    model = [*range(1, variables + 1), 0]
    async with league(formula, 1 + 2 * probes, match=10) as (url, tokens, path):
        claim = {"solver_token": tokens[0], "is_satisfiable": True}
        claim["assignment_hash"] = hashlib.md5(str(model).encode()).hexdigest()
        assignment = json.dumps({"message_type": "assignment", "solver_token": tokens[0], "assignment": model}).encode()
        large, small = await join(url), await join(url)
        await ask(small, "nextmatch")
        for token in tokens[2:]:
            await ask(small, "registersolver", solver_token=token)
        await asyncio.gather(key_arrival(large, tokens[0]), key_arrival(small, tokens[1]))
        await asyncio.sleep(1)
        sent = []

        async def send_model() -> int:
            await large.send(assignment, text=True)
            await ask(large, "requeststatus")  # the reply shows that the server has the model
            await asyncio.sleep(0.05)  # and has passed it to the process that checks it
            return len(sent)

        for number, token in enumerate(tokens[1:]):
            if number == probes:
                await large.send(json.dumps({"message_type": "solution", **claim}))
                upload = asyncio.create_task(send_model())
            await asyncio.sleep(0.005)
            sent.append(time.monotonic())
            await small.send(json.dumps({"message_type": "solution", "solver_token": token, "is_satisfiable": False}))
        checking = await upload
        while True:
            await asyncio.sleep(0.5)
            with database.transaction(path) as db:
                entries = db.execute(
                    "SELECT seconds, model FROM entries WHERE outcome NOT NULL ORDER BY solver"
                ).fetchall()
            if entries:
                break
    assert entries[0]["model"] == "valid"
    offsets = [entry["seconds"] - moment for entry, moment in zip(entries[1:], sent, strict=True)]
    return [max(part) - min(offsets) for part in (offsets[:probes], offsets[probes:checking], offsets[checking:])]


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clients", type=int, default=500)
    parser.add_argument("--variables", type=int, default=1_000_000)
    args = parser.parse_args()
    async with asyncio.timeout(300):
        spread, bias = await keys(args.clients, matches=3)
        idle, receiving, checking = await delays(args.variables, probes=200)
    print("| What | Measured | Peer | Target |\n|---|---|---|---|")
    print(f"| First to last key, {args.clients} clients, worst of 3 matches | {spread * 1000:.0f} ms | none | 100 ms |")
    print(
        f"| Strongest correlation of the keys' order with joining or with another match | {bias:.2f} | none | near 0 |"
    )
    for phase, delay, target in (("is checked", checking, "as when idle"), ("arrives", receiving, "")):
        print(
            f"| Longest delay of a timestamp while a model of {args.variables:,} variables {phase} "
            f"| {delay * 1000:.1f} ms | {idle * 1000:.1f} ms when idle | {target} |"
        )


if __name__ == "__main__":
    asyncio.run(main())
