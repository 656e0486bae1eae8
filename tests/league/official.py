"""The unmodified los-client, kept on loopback."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from urllib.parse import urlsplit

from los_client.config import CLIConfig

from tests.league.harness import eventually

WAITING_FOR_MATCH = "Waiting for registration to open"
WAITING_FOR_START = "Waiting for match to start"


def settings_for(league, commands):
    """`commands` has the solver of each token."""
    entries = [
        {"solver_path": str(program), "args": args, "token": token, "output_path": None}
        for token, (program, *args) in commands.items()
    ]
    return {"host": league.host, "solvers": entries, "output_folder": ".", "quiet": False}


@contextlib.contextmanager
def running(league, settings, **variables):
    """Yields a function that waits until the client has logged some words so many times."""
    folder = Path(tempfile.mkdtemp(prefix="client-", dir=league.folder))
    config, log = folder / "league.json", folder / "client.log"
    config.write_text(json.dumps(settings))
    # Left to itself, the client connects to the public league.
    assert urlsplit(str(CLIConfig.load_config(config).host)).hostname == "127.0.0.1"
    environment = {key: value for key, value in os.environ.items() if not key.lower().endswith("_proxy")} | variables
    command = [Path(sys.executable).with_name("los_client"), "--config", config, "--verbose", "run"]
    with (
        log.open("w") as file,
        subprocess.Popen(command, cwd=folder, env=environment, stdout=file, stderr=file) as client,
    ):
        may_exit = False

        def has_said(words, times):
            assert may_exit or client.poll() is None, log.read_text()
            return log.read_text().count(words) >= times

        def await_log(words, times, exits=False):
            nonlocal may_exit
            may_exit |= exits
            eventually(lambda: has_said(words, times))

        try:
            yield await_log
            assert may_exit or client.poll() is None, log.read_text()
        finally:
            client.terminate()
    assert not any(entry["token"] in league.log.read_text() for entry in settings["solvers"])
