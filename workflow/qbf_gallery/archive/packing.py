"""Pack a finished edition as one BagIt archive. The same results give the same bytes."""

import dataclasses
import datetime
import os
import shutil
import tempfile
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import bagit
import yaml

from qbf_gallery import tarballs
from qbf_gallery.archive.describing import declare_version, write_description
from qbf_gallery.archive.runs import write_runs
from qbf_gallery.archive.tools import ToolPacker
from qbf_gallery.errors import GalleryError
from qbf_gallery.execute.privacy import public_variables, short_word
from qbf_gallery.files import read_json, write_bytes, write_json
from qbf_gallery.locations import PACKAGE, ROOT
from qbf_gallery.sets.deriving import listing_path
from qbf_gallery.sourcecode import modules
from qbf_gallery.store.store import Store
from qbf_gallery.verdicts.case import Case
from qbf_gallery.verdicts.discrepancies import Discrepancies
from qbf_gallery.verdicts.needed import needed, withheld_files

FORMAT = 2
_PROFILE_KEYS = ("executor", "jobs", "latency-wait")


def pack(case: Case, target: Path) -> None:
    tarballs.check_name(target)
    resolved, results = case.replay.resolved, case.replay.store.folder.parent
    report = results / "report" / "index.html"
    if not report.exists() or report.stat().st_mtime < (results / "summary.json").stat().st_mtime:
        raise GalleryError(f"the report of {resolved.edition.name} is missing or out of date; run the edition first")
    last = max((record.at for record in case.replay.demand.runs), default=0)
    date = datetime.datetime.fromtimestamp(last, datetime.UTC).date().isoformat()
    with tempfile.TemporaryDirectory(prefix="bag-", dir=results / "work") as name:
        bag = Path(name).absolute()
        withheld = _link_results(case, results, bag / "results")
        for place, data in _own_files():
            write_bytes(bag / "pipeline" / place, data)
        _describe(case, bag, withheld, date)
        bagit.make_bag(str(bag), {"Bagging-Date": date, "Bag-Software-Agent": "qbf-gallery"}, checksums=["sha256"])
        declare_version(bag)
        with tarballs.writing(target) as add:
            for path in sorted(path for path in bag.rglob("*") if path.is_file()):
                add(f"{resolved.edition.name}/{path.relative_to(bag)}", path)


def _own_files() -> Iterator[tuple[Path, bytes]]:
    """The source tree that this package can be installed from, without anything that an organiser has put there."""
    for place, path in modules().items():
        yield place, path.read_bytes()
    plugin = Path("snakemake_executor_plugin_qbf_slurm", "__init__.py")
    yield "workflow" / plugin, (PACKAGE.parent / plugin).read_bytes()
    for pattern in tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["qbf-gallery"]["source"]:
        yield from ((path.relative_to(ROOT), path.read_bytes()) for path in ROOT.glob(pattern))
    place = Path("workflow/profiles/slurm/config.yaml")
    profile = {key: value for key, value in yaml.safe_load((ROOT / place).read_text()).items() if key in _PROFILE_KEYS}
    yield place, yaml.safe_dump(profile | {"default-resources": {"runtime": 1440}}).encode()


def _link_results(case: Case, results: Path, staged: Path) -> list[str]:
    """Returns the hashes of the stored files that are withheld."""
    replay, store, private = case.replay, case.replay.store, withheld_files(case)
    paths = [store.objects.path(digest) for digest in needed(case) - private]
    paths += [listing_path(store, replay.resolved, name) for name in replay.resolved.sources]
    paths += [*map(replay.sets.origins.path, replay.sets.frozen.values())]
    paths += [*replay.sets.frozen.values(), *store.folder.glob("ulimits/*.json")]
    paths += [path for path in store.folder.glob("*.json") if path.name != "reruns.json"]
    paths += [store.folder / "manifests" / f"{key}.json" for key in replay.resolved.leaves(replay.resolved.programs)]
    paths += [results / name for name in read_json(results / "work" / "published.json")["files"]]
    paths += [results / "report" / name for name in read_json(results / "report" / ".report-files.json")["files"]]
    for path in {path for path in paths if path.is_file()}:
        place = staged / path.relative_to(results)
        place.parent.mkdir(parents=True, exist_ok=True)
        try:
            os.link(path, place)
        except OSError:  # the file system has no hard links
            shutil.copyfile(path, place)
    Discrepancies(case).write(staged, private)
    write_runs(case, staged / "store" / "runs")
    if replay.reruns:
        Store(staged / "store").write_reruns(replay.reruns)
    return sorted(private)


def _describe(case: Case, bag: Path, withheld: list[str], date: str) -> None:
    resolved = case.replay.resolved
    edition, packer = resolved.edition, ToolPacker(resolved, bag / "tools")
    public = dataclasses.replace(
        resolved,
        edition=edition.model_copy(update={"sets": {n: d.without_places() for n, d in edition.sets.items()}}),
        folder=Path(),
        programs={use: packer.packed(program) for use, program in resolved.programs.items()},
        settler=resolved.settler
        and dataclasses.replace(resolved.settler, argv=[], variables={}, files={}, environment="", parts=[]),
    ).to_json()
    public["tools"] = {name: _public_tool(tool) for name, tool in public["tools"].items()}
    withdrawn = {name for track in edition.tracks.values() for name in track.withdrawn}
    withdrawn |= {name for name, tool in edition.tools.items() if tool.withdrawn}
    for name in sorted(withdrawn - set(resolved.used_tools())):
        tool = edition.all_tools[name]
        public["tools"][name] = {"author": tool.author, "withdrawn": tool.withdrawn or "from a track"}
    write_json(bag / "resolved.json", public, indent=1)
    hardware = read_json(bag / "results" / "summary.json")["hardware"]
    index = {"format": FORMAT, "name": edition.name, "date": date, "hardware": hardware, "parent": resolved.parent}
    write_json(bag / "archive.json", index | {"tools": packer.index, "withheld": withheld}, indent=1)
    write_description(case, bag, index, len(withheld))


def _public_tool(tool: dict[str, Any]) -> dict[str, Any]:
    lists = {key for key in ("command", "args", "trace", "certificate", "partial", "files") if key in tool}
    places = {key: os.path.basename(tool[key]) for key in ("path", "environment", "archive") if key in tool}
    build = {"build": short_word(tool["build"])} if "build" in tool else {}
    variables = {"variables": public_variables(tool["variables"])} if "variables" in tool else {}
    return tool | {key: list(map(short_word, tool[key])) for key in sorted(lists)} | places | build | variables
