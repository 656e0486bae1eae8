import pytest

from qbf_gallery.admission.trial import admit
from qbf_gallery.errors import GalleryError
from qbf_gallery.execute.single import single_runs
from qbf_gallery.tools.model import Tool
from qbf_gallery.tools.resolving import Resolver


def admitted(lab, body):
    with single_runs() as executor:
        return admit(
            executor, Resolver({"mine": Tool.model_validate(lab.script("mine", body))}, lab.folder).program("mine")
        )


def test_a_tool_that_fails_its_whole_trial_is_refused_with_the_cause(lab):
    with pytest.raises(GalleryError, match=r"(?s)tool mine failed on all 6 .* exit code 1.*no licence found"):
        admitted(lab, "echo no licence found >&2; exit 1")


@pytest.mark.parametrize(
    ("body", "first"),
    [
        ("exit 0", "no answer: exit code 0"),
        ("exit 20", "answered unsat, but it is sat"),
        ("echo SAT; exit 3", "exit code 3"),
        ('grep -q "p cnf 9" "$1" && exit 10; exit 1', "exit code 1"),
    ],
)
def test_a_tool_that_works_at_all_is_admitted(lab, body, first):
    assert admitted(lab, body)["true"] == first
