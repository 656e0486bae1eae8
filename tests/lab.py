"""A working folder with an edition, scripted tools and formulas."""

import contextlib
import csv
import json
import os
import subprocess
import sys
import textwrap
import time
from itertools import count
from pathlib import Path

import yaml

from qbf_gallery.admission.manifests import is_ready
from qbf_gallery.control import steps
from qbf_gallery.edition.resolved import resolve, results_folder
from qbf_gallery.errors import GalleryError
from qbf_gallery.files import read_json, write_json
from qbf_gallery.plan.packing import Site
from qbf_gallery.plan.session import Session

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


class Lab:
    def __init__(self, folder):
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

    def run(self, tracks=None, site=None, report=False):
        """The workflow's steps in their order, without the seconds that Snakemake and the report take."""
        with contextlib.chdir(self.folder):
            resolved = resolve(self.path)
            session = Session.new(results_folder(resolved.edition.name))
            session.store.create()
            session.take_over()
            settings = {"tracks": tracks, "site": (site or Site())._asdict()}
            write_json(session.folder / "settings.json", settings | {"written": len(session.store.notes("written"))})
            write_json(session.folder / "edition.json", resolved.to_json())
            for name in resolved.edition.sources(tracks):
                steps.read_set(session, name)
            for identity, program in resolved.leaves(resolved.edition.commands(tracks)).items():
                if not is_ready(session.store, program):
                    steps.try_tool(session, identity)
            for wave in count(1):
                steps.plan_runs(session, str(wave))
                if not (batches := read_json(session.plan(wave))["batches"]):
                    break
                for name in batches:
                    job = [
                        sys.executable,
                        "-m",
                        "qbf_gallery.control",
                        "run_batch",
                        session.folder,
                        f"wave{wave}/{name}",
                    ]
                    if subprocess.run(job, check=False).returncode:
                        raise GalleryError(session.failures())
            steps.judge(session, "")
            if report:
                steps.write_report(session, "")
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
        return Session(self.results / "work" / "any").store.log(row["log"])

    def environment(self, **more):
        return {**os.environ, **more}
