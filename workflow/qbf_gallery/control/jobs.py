"""What the rules need inside a job. A job on a compute node loads nothing else."""

import shlex
import sys
from pathlib import Path
from typing import Any

from qbf_gallery.execute.worker import RETRIES
from qbf_gallery.files import read_json

__all__ = ["RETRIES", "STEP", "JobInputs", "cores", "memory_mb", "minutes", "no_environment"]

# -P keeps a user's own Python files in the working folder from hiding modules.
STEP = shlex.join([sys.executable, "-P", "-m", "qbf_gallery.control"])


class JobInputs:
    """Stands in for `EditionInputs` in a Snakemake that was started for one job, such as on a compute node.

    The controller has already seen to that job's inputs. So the edition is not read again, and edits to it are safe.
    """

    edition_name = "edition"
    edition_pattern = set_pattern = track_pattern = "[^/]+"
    track_names: list[str] = []

    def target(self, output: str) -> str:
        return output

    def folders(self, _stage: str) -> str:
        return "(?:sets|tracks)/[^/]+|disputes"

    def _no_inputs(self, _wildcards: Any) -> dict[str, str]:
        return {}

    def _no_input_function(self, _checkpoint: Any) -> list[str]:
        return []

    def _nothing(self, *_: Any) -> None:
        pass

    for_tool = for_source = for_wave = for_raw_table = for_verdicts = for_ranking = for_formulas = _no_inputs
    for_all_tables = for_report = for_archive = _no_inputs
    last_plan = other_tables = _no_input_function
    environment = on_start = on_success = on_error = _nothing


def no_environment(_wildcards: Any) -> None:
    """The steps run in the workflow's own environment."""


def _planned(wildcards: Any, input: Any) -> dict[str, int]:
    """A job that starts after its controller has been replaced finds another plan, and does nothing."""
    batches = read_json(Path(input.plan))["batches"] if Path(input.plan).exists() else {}
    return batches.get(f"batch-{wildcards.batch}", {"memory": 0, "minutes": 1})


def memory_mb(wildcards: Any, input: Any) -> int:
    """The limit, and room for the batch, for Snakemake on the node, and for a run that passes its limit unseen."""
    limit = _planned(wildcards, input)["memory"]
    return limit + limit // 20 + 768


def cores(wildcards: Any, input: Any) -> int:
    return _planned(wildcards, input).get("cores", 1)


def minutes(wildcards: Any, input: Any) -> int:
    return _planned(wildcards, input)["minutes"]
