import shutil
import subprocess

import pytest


def compile_tables(report, folder):
    """Set every table of a report in folder/all.pdf, and return their number."""
    if not shutil.which("pdflatex"):
        pytest.skip("needs pdflatex with booktabs")
    texts = [path.read_text() for path in sorted(report.rglob("*.tex"))]
    body = "\n\n".join(texts)
    (folder / "all.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{body}\end{{document}}"
    )
    done = subprocess.run(["pdflatex", "-halt-on-error", "all.tex"], cwd=folder, input=b"", capture_output=True)
    assert done.returncode == 0, done.stdout[-2000:]
    return len(texts)
