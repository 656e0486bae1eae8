"""What certification tracks certified, why the rest failed, and how large the proofs were."""

import numpy as np
import pandas as pd

from qbf_gallery.analysis.chains import answer_counts
from qbf_gallery.analysis.scores import column
from qbf_gallery.statuses import NO_MOVE_IS_DUE, Status

PAIR = ["solver", "certifier"]
MEASURES = ("proof_steps", "needed_steps", "trace_bytes", "certificate_bytes", "certificate_gates", "certify_s")


def certified_table(certificates: pd.DataFrame) -> pd.DataFrame:
    """Per solver and certifier: solved, extracted and certified (each also sat and unsat), `partial` and `unique`."""
    certified = column(certificates, "certified", False).astype(bool)
    stages = {
        "solved": certificates["status"] == Status.SOLVED,
        "extracted": column(certificates, "extracted", False).astype(bool),
        "certified": certified,
    }
    cells = pd.concat(
        [
            answer_counts(certificates, flags).set_axis([stage, f"{stage}_sat", f"{stage}_unsat"], axis=1)
            for stage, flags in stages.items()
        ],
        axis=1,
    )
    cells["partial"] = certified & column(certificates, "partial", False).astype(bool)
    # With repetitions, a formula counts by the share of its runs.
    shares = cells.groupby([certificates[name] for name in (*PAIR, "formula")]).mean()
    shares["unique"] = shares["certified"].where((shares["certified"] > 0).groupby("formula").transform("sum") == 1, 0)
    return shares.groupby(PAIR).sum().sort_values("certified", ascending=False, kind="stable").reset_index()


def failures(certificates: pd.DataFrame) -> pd.DataFrame:
    """Per solver, certifier and `failure`: the solved `runs` that were not certified."""
    failed = certificates[
        (certificates["status"] == Status.SOLVED) & ~column(certificates, "certified", False).astype(bool)
    ]
    failed = failed[column(failed, "reason", "") != NO_MOVE_IS_DUE]
    failed = failed.assign(failure=column(failed, "failure", "").replace("", "not stated"))
    return failed.groupby([*PAIR, "failure"]).size().rename("runs").reset_index()


def proof_sizes(certificates: pd.DataFrame) -> pd.DataFrame:
    """Per solver, certifier and `measure`, over the certified runs: `mean`, `median`, `min` and `max`."""
    done = certificates[column(certificates, "certified", False).astype(bool)]
    cells = done[PAIR].assign(**{name: pd.to_numeric(column(done, name, np.nan)).astype(float) for name in MEASURES})
    values = cells.melt(PAIR, var_name="measure").dropna().groupby([*PAIR, "measure"], sort=False)["value"]
    return values.agg(["mean", "median", "min", "max"]).reset_index().sort_values(PAIR, ignore_index=True)
