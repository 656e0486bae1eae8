"""What the rules for batches need. A job on a compute node loads nothing else."""

import functools
import shlex
import sys
from pathlib import Path
from typing import Any

from qbf_gallery.files import read_json

# -P keeps a user's own Python files in the working folder from hiding modules.
STEP = shlex.join([sys.executable, "-P", "-m", "qbf_gallery.control"])


def no_environment(_wildcards: Any) -> None:
    """The steps run in the workflow's own environment."""


def session_of(_wildcards: Any, output: Any) -> str:
    return str(Path(output[0]).parents[1])


def batch_of(_wildcards: Any, output: Any) -> str:
    return f"{Path(output[0]).parent.name}/{Path(output[0]).stem}"


@functools.cache
def _batches(plan: str) -> dict[str, Any]:
    return read_json(Path(plan))["batches"]


def _planned(stage: str, wildcards: Any, input: Any) -> dict[str, int]:
    return (
        _batches(input.plan)[f"{stage}-{wildcards.index}"] if Path(input.plan).exists() else {"memory": 0, "minutes": 1}
    )


def memory_mb(wildcards: Any, input: Any, rulename: str) -> int:
    """The limit, and room for the batch, for Snakemake on the node, and for a run that passes its limit unseen."""
    limit = _planned(rulename, wildcards, input)["memory"]
    return limit + limit // 20 + 768


def minutes(wildcards: Any, input: Any, rulename: str) -> int:
    return _planned(rulename, wildcards, input)["minutes"]
