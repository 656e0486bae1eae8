import pytest

from qbf_gallery.admission.trial import SAMPLES
from qbf_gallery.formulas.reading import parse
from tests.formulas.brute import truth


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: f"{sample.format} {sample.name}")
def test_a_sample_has_its_answer_and_is_a_file_that_an_edition_would_pass_on(sample):
    reading = parse(sample.data, f"sample.{sample.format}")
    assert reading.repairs == ()
    assert truth(reading.formula) == (sample.answer == "sat")
