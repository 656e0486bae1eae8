"""The folders of crashes and wrong answers, from the edition to `shrink` and the archive."""

from qbf_gallery.formulas.reading import read


def test_folders_name_the_variables_and_a_crash_shrinks(lab, real_tool):
    body = f"""
        clauses=$(grep -c '^[-1-9]' "$1")
        test $clauses -ge 26 && exit $clauses
        test $clauses -ge 13 && kill -SEGV $$
        test $clauses -ge 9 && exit 10
        exec {real_tool("depqbf")} "$1"
    """
    mine = lab.script("mine", body, variables={"THREADS": "2", "LICENCE": "a-secret-key"})
    lab.edition(sets={"all": {"generate": "KBKF", "sizes": list(range(2, 12))}}).contest({"mine": mine})
    lab.command("run")
    crashes, (wrong,) = sorted(lab.results.glob("discrepancies/crash-*")), lab.results.glob("discrepancies/KBKF*")
    assert [row["status"] for row in lab.table()].count("error") == 9
    assert len(crashes) == 3
    for folder in (wrong, *crashes):
        assert "Variables of mine: LICENCE=$LICENCE THREADS=2\n$ " in (folder / "README.txt").read_text()
    (segfault,) = (folder for folder in crashes if "signal 11" in (folder / "README.txt").read_text())
    assert "KBKF-003" in segfault.name

    lab.command("archive", "-o", "all.tar.zst")
    lab.command("verify", "all.tar.zst")
    assert "crash on qdimacs: ended by signal 11" in lab.command("shrink", segfault, "--time", "60")
    small = read(segfault / "shrunk.qdimacs")
    assert (small.size, small.statistics()["literals"]) == (13, 13)
