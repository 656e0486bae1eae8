"""What must be done before a part's next wave can be planned."""

from pathlib import Path

from qbf_gallery.files import read_json
from qbf_gallery.plan.session import receipt


def receipts_of(plan: Path) -> list[Path]:
    """The receipts of a wave's own batches, and of the others that hold runs which it needs.

    A wave without any is the last one.
    """
    wave, work = read_json(plan), plan.parents[3]
    batches = [plan.with_name(name) for name in wave["batches"]] + [work / name for name in wave["shared"]]
    receipts = [receipt(batch) for batch in batches]
    if wave["outliving"]:
        receipts.append(plan.with_name("awaited.done"))
    return receipts
