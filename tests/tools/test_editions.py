"""Builds in whole editions: in archives, in stores of format 1, and where the kernel allows less."""

import json
import shutil
import tarfile
from pathlib import Path

from qbf_gallery import tarballs
from tests.lab import HONEST
from tests.tools.kinds import KINDS


def doubts(lab):
    return " ".join(doubt["text"] for doubt in lab.summary()["doubts"])


def test_an_archive_holds_the_build_that_ran_and_it_runs_elsewhere(lab, tmp_path_factory):
    lab.formulas(2, 0)
    lab.write("entry/diary.txt", "private")
    lab.write("entry/flag", "private")
    tools = {kind: KINDS[kind](lab, 10) for kind in ("shell", "runpath", "virtual_environment")}
    tools["looking"] = lab.script("entry/looking", 'cd "$(dirname "$0")"; ls; test -s flag && exit 10')
    lab.contest(tools).run(report=True).command("archive", "edition.yaml", "-o", "a.tar.gz")
    with tarfile.open(lab.folder / "a.tar.gz") as tar:
        packed = {name.partition("/files/")[2] for name in tar.getnames() if "/data/tools/" in name}
    assert {name for name in packed if "site-packages" not in name} == {
        *("run.sh", "builds/core", "solver", "lib/libcore.so", "main.py", "venv/pyvenv.cfg", "looking")
    }
    reader = type(lab)(tmp_path_factory.mktemp("reader"))
    shutil.rmtree(lab.folder / "entry")
    printed = reader.command("reproduce", lab.folder / "a.tar.gz")
    assert "of 8 runs, 0 gave another answer and 0 another status" in printed


def test_runs_of_format_1_are_kept_only_if_their_manifest_is_complete(lab):
    """Version 0.1.0 made the fixture. It took `old` and `new` for one tool, and missed what `late` opens."""
    tarballs.unpack(Path(__file__).with_name("format-1.tar.gz"), lab.folder)
    for path in lab.folder.glob("*/*"):
        if path.is_file() and path.read_bytes().startswith(b"#!"):
            path.chmod(0o755)
    lab.script("edited/rare", "exit 20")
    before = {record["log"] for record in lab.records()}
    lab.run()
    kept = {row["solver"] for row in lab.table() if row["log"] in before}
    assert kept == {"wrapped", "interpreted"}
    assert lab.ranking("solved") == dict.fromkeys(("wrapped", "interpreted", "edited", "late", "new", "VBS"), "2") | {
        "old": "0"
    }
    assert "The runs of new, old from store format 1 were measured again: it opens search.py" in doubts(lab)
    assert "late from store format 1 were measured again: it opens core" in doubts(lab)
    count = len(lab.records())
    assert len(lab.run().records()) == count
    lab.script("wrapped/rare", "exit 20")
    assert len(lab.run().records()) == count + 2


def test_where_the_kernel_allows_no_sandbox_the_edition_runs_and_says_so(lab):
    lab.formulas(1, 1)
    lab.script("entry/core", HONEST)
    lab.contest({"s": lab.script("entry/run.sh", 'exec "$(dirname "$0")/core" "$1"')})
    # This limit belongs to the new namespace, and so concerns nothing but the command.
    forbidding = ["unshare", "-Ur", "sh", "-c", 'echo 0 > /proc/sys/user/max_user_namespaces; exec "$@"', "-"]
    printed = lab.command("run", "edition.yaml", "--cores", "1", before=forbidding)
    for text in (printed, (lab.results / "report" / "index.html").read_text()):
        assert "No sandbox for s: the kernel allows none" in text
    (manifest,) = lab.results.glob("store/manifests/*.json")
    assert [name for name, _ in json.loads(manifest.read_text())["files"]] == ["core", "run.sh"]
    assert lab.ranking("solved")["s"] == "2"
