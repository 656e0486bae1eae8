"""Call Snakemake for `qbf-gallery run`."""

import contextlib
import io
import logging
import os
import sys
from pathlib import Path

from qbf_gallery.control.configuration import EDITION_VARIABLE
from qbf_gallery.control.published import fresh_standings
from qbf_gallery.edition.references import nearest
from qbf_gallery.edition.resolved import edition_in, results_folder
from qbf_gallery.errors import InputError
from qbf_gallery.locations import ROOT, cache_folder
from qbf_gallery.plan.session import Session

PROFILES = ROOT / "workflow" / "profiles"


def launch(path: Path, tracks: list[str], cores: int | None, dry: bool, more: list[str]) -> int:
    """`more` are the user's own arguments for Snakemake."""
    edition = edition_in(path)
    for name in tracks:
        if name not in edition.tracks:
            raise InputError(f"{path} has no track '{name}'{nearest(name, edition.tracks)}")
    options = {word.partition("=")[0] for word in more}
    if options & {"-d", "--directory", "--configfile", "--configfiles", "--config", "-C"}:
        raise InputError("`run` takes the edition as its argument, and writes to results/ in the working folder")

    words = [*tracks, "--snakefile", str(ROOT / "workflow" / "Snakefile")]
    words += ["--workflow-profile", str(PROFILES / "default")]
    if dry:
        words.append("--dry-run")
    if cores or not options & {"--profile", "--cores", "-c", "--jobs", "-j"}:
        words += ["--cores", str(cores or "all")]

    results = results_folder(edition.name)
    earlier = Session.newest(results)
    messages = _Messages(brief="--verbose" not in more)
    status = _snakemake(path, [*words, *_with_profiles(more)], messages)
    session = Session.newest(results)
    if session and earlier and session.token == earlier.token:
        session = None  # No job was started, as in a dry run.
    failures = session.failures() if session else []
    if status == 0 and session:
        print(fresh_standings(session, tracks), end="")
    elif status and failures:
        return max(code for code, _ in failures)
    elif status:
        messages.print_errors()
    return status


def _with_profiles(words: list[str]) -> list[str]:
    """Name our own profiles by their paths, unless the working folder has one of the same name."""
    changed: list[str] = []
    for word in words:
        if word.startswith("--profile="):
            changed.append("--profile")
            word = word.removeprefix("--profile=")
        if changed[-1:] == ["--profile"] and word in os.listdir(PROFILES) and not os.path.exists(word):
            word = str(PROFILES / word)
        changed.append(word)
    return changed


class _Messages(logging.Filter):
    """Users of this command see progress and our own messages, in place of Snakemake's account of each job.

    Its errors are held back. A failed job is often tried again, and otherwise usually leaves a cause of its own.
    """

    def __init__(self, brief: bool) -> None:
        super().__init__()
        self._brief = brief
        self._errors: list[str] = []

    def filter(self, record: logging.LogRecord) -> bool:
        if not self._brief:
            return True
        if record.levelno >= logging.ERROR:
            logs = [path for path in getattr(record, "log", ()) if os.path.isfile(path) and os.path.getsize(path)]
            details = [getattr(record, "rule_msg", ""), *(f"See {path}." for path in logs)]
            self._errors.append(" ".join(filter(None, [record.getMessage(), *details])))
        return record.levelno == logging.WARNING

    def print_errors(self) -> None:
        for text in list(dict.fromkeys(self._errors))[:3]:
            print(text, file=sys.stderr)


def _snakemake(path: Path, words: list[str], messages: _Messages) -> int:
    # Snakemake keeps a cache too, and the home folder may be read-only.
    os.environ["QBF_GALLERY_CACHE"] = str(cache_folder())
    if not os.access(os.environ.get("XDG_CACHE_HOME") or Path.home(), os.W_OK):
        os.environ["XDG_CACHE_HOME"] = str(cache_folder())
    os.environ[EDITION_VARIABLE] = str(path)

    from snakemake import cli
    from snakemake.exceptions import CliException, WorkflowError
    from snakemake.logging import logger
    from snakemake_interface_common.exceptions import ApiError

    logger.addFilter(messages)
    try:
        # Parsing announces the profiles, and puts a page of usage before its message on a wrong argument.
        with contextlib.redirect_stderr(io.StringIO()) as parsing:
            parser, arguments = cli.parse_args(words)
    except SystemExit as end:
        sys.stderr.writelines(parsing.getvalue().splitlines(keepends=True)[-1:])
        return int(end.code or 0)
    try:
        return 0 if cli.args_to_api(arguments, parser) else 1
    except SystemExit as end:
        return int(end.code or 0)
    except (CliException, WorkflowError, ApiError) as error:
        raise InputError(str(error)) from None
