"""A working folder with an edition, scripted tools and formulas."""

import contextlib
import csv
import importlib
import json
import multiprocessing
import os
import subprocess
import sys
import tempfile
import textwrap
import time
from pathlib import Path

import yaml

from qbf_gallery import cli
from qbf_gallery.errors import GalleryError, InputError
from qbf_gallery.files import read_json
from qbf_gallery.store.store import Store

BIN = Path(sys.executable).parent
TRUE = "p cnf 2 2\na 1 0\ne 2 0\n1 -2 0\n-1 2 0\n"
FALSE = "p cnf 2 2\na 1 0\ne 2 0\n1 -2 0\n1 2 0\n"
# Scripted solvers tell true from false by a comment, which the formulas of a trial lack.
HONEST = 'grep -q "^c true" "$1" && exit 10; grep -q "^c false" "$1" && exit 20; exit 0'


def formula(name, true=True):
    return f"c {'true' if true else 'false'} {name}\n{TRUE if true else FALSE}"


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value


def processes_with(text):
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            if text.encode() in path.read_bytes():
                found.append(int(path.parent.name))
    return found


def _command(words, folder, output):
    os.chdir(folder)
    for stream in (1, 2):
        os.dup2(output.fileno(), stream)
    sys.stdout = sys.stderr = open(1, "w", buffering=1, closefd=False)  # noqa: SIM115
    sys.exit(cli.main(words))


class Lab:
    def __init__(self, folder):
        for module in ("snakemake.cli", "qbf_gallery.control.rule_inputs", "qbf_gallery.verdicts.publishing"):
            importlib.import_module(module)
        self.folder = folder
        self.path = folder / "edition.yaml"
        self.results = folder / "results" / "test"
        self.values = {}

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    def script(self, name, body, **keys):
        """A tool for `tools:`."""
        self.write(name, f"#!/bin/sh\n{textwrap.dedent(body)}\n").chmod(0o755)
        output = " {output}" * (keys.get("role") == "preprocessor")
        return {"command": f"./{name} {{input}}{output}", **keys}

    def formulas(self, true=2, false=2, folder="formulas"):
        for number in range(true + false):
            self.write(f"{folder}/family{number % 2}/f{number}.qdimacs", formula(number, number < true))

    def edition(self, **values):
        defaults = {"name": "test", "limits": {"time": 20, "memory": "1G"}, "sets": {"all": {"path": "formulas"}}}
        self.values = {**defaults, "disputes": {"formulas": 0}, **self.values, **values}
        self.path.write_text(yaml.safe_dump(self.values, sort_keys=False, allow_unicode=True))
        return self

    def contest(self, tools, **keys):
        return self.edition(tools=tools, tracks={"main": {"set": "all", "solvers": list(tools), **keys}})

    def start(self, *words, program="qbf-gallery", before=(), **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "cwd": self.folder, "text": True, **options}
        return subprocess.Popen([*before, BIN / program, *map(str, words)], start_new_session=True, **options)

    def command(self, *words, status=0, **options):
        """Run a command as a user would, and return all that it printed."""
        process = self.start(*words, **options)
        printed = "".join(process.communicate())
        assert process.returncode == status, printed
        assert "Traceback" not in printed, printed
        return printed

    def run(self, tracks=(), more=(), report=False):
        """Do `qbf-gallery run`, with `more` as Snakemake's arguments, and without the report unless it is wanted.

        The command runs in a fork of this process, which saves the seconds that importing takes. A failure is raised.
        """
        words = ["run", self.path.name, *(word for track in tracks for word in ("--track", track)), "--", *more]
        if not report and not tracks:
            words += ["--omit-from", "write_report"]
        with tempfile.TemporaryFile("w+") as output:
            process = multiprocessing.get_context("fork").Process(target=_command, args=(words, self.folder, output))
            process.start()
            process.join()
            output.seek(0)
            self.printed = output.read()
        print(self.printed)
        assert "Traceback" not in self.printed
        if process.exitcode:
            raise (InputError if process.exitcode == 2 else GalleryError)(self.printed)
        return self

    def table(self, name="runs", track="main"):
        path = self.results / (f"sets/{track}/formulas.csv" if name == "formulas" else f"tracks/{track}/{name}.csv")
        with path.open(newline="") as file:
            return list(csv.DictReader(file))

    def by(self, key, value, name="runs", track="main"):
        return {row[key]: row[value] for row in self.table(name, track)}

    def ranking(self, column="rank", track="main"):
        return self.by("solver", column, "ranking", track)

    def summary(self):
        return read_json(self.results / "summary.json")

    def records(self):
        """Every line of the store."""
        journals = sorted(self.results.glob("store/runs/*.jsonl"))
        lines = (line for path in journals for line in path.read_bytes().split(b"\n")[:-1])
        return [json.loads(line) for line in lines]

    def log(self, row):
        return Store(self.results / "store").log(row["log"])

    def environment(self, **more):
        return {**os.environ, **more}
