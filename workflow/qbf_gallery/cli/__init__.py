"""The `qbf-gallery` command. Each command is a module with `configure(parser)` and `run(args) -> int`."""

import argparse
import importlib
import io
import os
import sys
from collections.abc import Callable, Sequence

from qbf_gallery import __version__, process
from qbf_gallery.errors import GalleryError, explained

COMMANDS = {
    "init": "write a commented edition to start from",
    "run": "run what an edition still lacks",
    "rerun": "measure a track again, or derive a frozen set again",
    "status": "show progress, time left and the standings so far",
    "log": "print a run's command and output",
    "replay": "make one run again by hand, such as under a debugger",
    "tools": "list the tools, or try one",
    "fuzz": "try a solver or preprocessor on random formulas",
    "shrink": "shrink a formula on which a tool fails, or on which solvers disagree",
    "export": "pack a set with its table",
    "prune": "delete intermediate formulas that nothing needs",
    "stats": "print the statistics of formulas as CSV",
    "convert": "convert or cleanse a formula",
    "generate": "print a generated formula",
    "certify": "check a proof, and write and validate its certificate",
    "check": "validate a certificate",
    "report": "analyse a table of runs",
    "rehearse": "play a race or a budget against finished results",
    "archive": "pack a finished edition",
    "verify": "check an archive and derive its results again",
    "reproduce": "run an archive's executables again and compare",
    "extend": "enter a new solver into an archived edition",
    "league": "host a live league",
}


def main(argv: Sequence[str] | None = None) -> int:
    process.tune()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    words = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser(
        prog="qbf-gallery",
        description="Evaluate QBF solvers the way the QBF Gallery does.",
        epilog="Exit status: 0 done, 1 a check failed or work is unfinished, 2 bad input, 3 undecided within limits.",
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=f"{summary.capitalize()}.")
        if words[:1] == [name]:  # only the chosen command is imported, so that help is quick
            module = importlib.import_module(f"{__name__}.{name}")
            module.configure(command)
    passed_on: list[str] = []
    if "--" in words and words[0] in ("run", "rerun", "replay", "reproduce", "extend"):
        words, passed_on = words[: words.index("--")], words[words.index("--") + 1 :]
    args, unknown = parser.parse_known_args(words, argparse.Namespace(snakemake=passed_on))
    if unknown:
        hint = "; Snakemake's go after `--`" * hasattr(args, "cores")
        parser.error(f"unrecognized arguments: {' '.join(unknown)}{hint}")
    return reporting_errors(lambda: module.run(args))


def reporting_errors(action: Callable[[], int]) -> int:
    """Run a command, turning the failures that users can cause into a message and an exit status."""
    try:
        status = action()
        sys.stdout.flush()
        return status
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (GalleryError, OSError) as error:
        status, message = explained(error)
        print(f"error: {message}", file=sys.stderr)
        return status
    except KeyboardInterrupt:
        return 130
