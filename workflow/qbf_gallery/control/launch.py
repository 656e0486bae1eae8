"""Call Snakemake for `qbf-gallery run`."""

import contextlib
import io
import logging
import os
import sys
from pathlib import Path

from qbf_gallery.control.published import standings
from qbf_gallery.edition.references import nearest
from qbf_gallery.edition.resolved import edition_in, results_folder
from qbf_gallery.errors import InputError
from qbf_gallery.locations import ROOT, cache_folder
from qbf_gallery.plan.session import Session

PROFILES = ROOT / "workflow" / "profiles"


def launch(path: Path, tracks: list[str], cores: int | None, dry: bool, more: list[str]) -> int:
    edition = edition_in(path)
    for name in (name for name in tracks if name not in edition.tracks):
        raise InputError(f"{path} has no track '{name}'{nearest(name, edition.tracks)}")
    if any(word.split("=")[0] in ("-d", "--directory", "--configfile", "--configfiles") for word in more):
        raise InputError("`run` takes the edition as its argument, and writes to results/ in the working folder")
    words = [
        *tracks,
        "--snakefile",
        str(ROOT / "workflow" / "Snakefile"),
        "--workflow-profile",
        str(PROFILES / "default"),
    ]
    words += ["--dry-run"] * dry
    if cores or not any(word.split("=")[0] in ("--profile", "--cores", "-c", "--jobs", "-j") for word in more):
        words += ["--cores", str(cores or "all")]
    results = results_folder(edition.name)
    earlier = Session.newest(results)
    status = _snakemake(path, [*words, *_with_profiles(more)], brief="--verbose" not in more)
    session = Session.newest(results)
    if session is None or (earlier and earlier.folder == session.folder):
        return status
    if status == 0 and (results / "summary.json").exists():
        print(standings(results, tracks or None))
    return status and max((code for code, _ in session.failures()), default=status)


def _with_profiles(words: list[str]) -> list[str]:
    """Our own profiles, unless the working folder has one of that name."""
    words = [part for word in words for part in (word.split("=", 1) if word.startswith("--profile=") else [word])]
    ours = [name for name in os.listdir(PROFILES) if not os.path.exists(name)]
    return [
        str(PROFILES / w) if before == "--profile" and w in ours else w
        for before, w in zip(["", *words], words, strict=False)
    ]


def _snakemake(path: Path, words: list[str], brief: bool) -> int:
    # Snakemake keeps a cache too, and the home folder may be read-only.
    os.environ["QBF_GALLERY_CACHE"] = str(cache_folder())
    if not os.access(os.environ.get("XDG_CACHE_HOME") or Path.home(), os.W_OK):
        os.environ["XDG_CACHE_HOME"] = str(cache_folder())

    from snakemake import cli
    from snakemake.exceptions import CliException, WorkflowError
    from snakemake.logging import logger
    from snakemake_interface_common.exceptions import ApiError

    from qbf_gallery.control.controller import EDITION_VARIABLE

    os.environ[EDITION_VARIABLE] = str(path)
    if brief:
        logger.addFilter(_matters)
    said = io.StringIO()
    try:
        with contextlib.redirect_stderr(said):
            parser, arguments = cli.parse_args(words)
        said.truncate(0)  # which profiles it uses
        return 0 if cli.args_to_api(arguments, parser) else 1
    except SystemExit as end:
        print(said.getvalue().strip().rpartition("\n")[2], end="\n" * bool(said.getvalue()), file=sys.stderr)
        return int(end.code or 0)
    except (CliException, WorkflowError, ApiError) as error:
        raise InputError(str(error)) from None


def _matters(record: logging.LogRecord) -> bool:
    """Users of this command see progress and our own messages, in place of Snakemake's account of each job."""
    text = str(record.msg)
    if str(getattr(record, "event", "")) == "job_error":
        logs = [path for path in getattr(record, "log", ()) if os.path.isfile(path) and os.path.getsize(path)]
        if (said := getattr(record, "rule_msg", "") or "") or logs:  # an interrupted job has nothing to tell
            print(
                " ".join(["A job failed.", said, *(f"See {path}." for path in logs)]).replace("  ", " "),
                file=sys.stderr,
            )
        return False
    if any(usual in text for usual in ("CalledProcessError", "Exiting because a job", "At least one job did not")):
        return False
    return record.levelno >= logging.WARNING or text.startswith("Creating conda environment")
