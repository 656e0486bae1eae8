"""The 2013 paper's 29 orders, six rounds each, beside a plain loop that makes every call of every chain.

python bench/chains.py FOLDER [--formulas 75]
"""

import argparse
import csv
import itertools
import os
import random
import shutil
import sys
import tempfile
from pathlib import Path

import yaml
from timing import GALLERY, cost, print_table

from qbf_gallery.formulas.reading import FormulaError, read
from qbf_gallery.tools.provision import provide

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from tests.tracks import plain_loop

TOOLS = {"A": "bloqqer-no-exp", "B": "bloqqer", "C": "bloqqer-no-exp-ve", "D": "bloqqer-basic"}
ORDERS = [*map("".join, itertools.permutations("ABCD")), "AABBCCDD", "AABBDDCC", "AADDBBCC", "BBCCDDAA", "DDAABBCC"]
ROUNDS, SECONDS = 6, 120


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="QDIMACS formulas")
    parser.add_argument("--formulas", type=int, default=75)
    parser.add_argument("--largest", type=int, default=100_000, help="bytes of the largest formula to draw")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    paths = sorted(path for path in args.folder.rglob("*") if path.is_file())
    random.Random(args.seed).shuffle(paths)
    with tempfile.TemporaryDirectory() as name:
        folder, texts = Path(name), {}
        (folder / "formulas").mkdir()
        for number, path in enumerate(paths):
            try:
                data = read(path).for_solvers()
            except FormulaError:
                continue
            if len(texts) < args.formulas and len(data) <= args.largest:
                texts[str(number)] = data.decode()
                shutil.copy(path, folder / "formulas" / str(number))
        commands = {letter: provide(tool).argv[:-2] for letter, tool in TOOLS.items()}
        track = {"kind": "preprocessing", "set": "all", "tools": TOOLS, "orders": ORDERS, "rounds": ROUNDS}
        edition = {
            "name": "bench",
            "sets": {"all": {"path": "formulas"}},
            "tracks": {"main": track | {"time": SECONDS}},
        }
        (folder / "edition.yaml").write_text(yaml.safe_dump(edition))
        ours = cost(GALLERY, "run", "edition.yaml", cwd=folder).cpu
        made = sum(path.read_bytes().count(b"\n") for path in folder.glob("results/bench/store/runs/*.jsonl"))
        with (folder / "results/bench/tracks/main/chains.csv").open() as file:
            rows = list(csv.DictReader(file))
        before = os.times()
        equal = sum(
            plain_loop.chain(commands, row["order"], texts[row["formula"]], ROUNDS, SECONDS, folder)
            == (row["outcome"], row["answer"], int(row["rounds"]))
            for row in rows
        )
        after = os.times()
    tools = sum(after[2:4]) - sum(before[2:4])
    plain, calls = sum(after[:4]) - sum(before[:4]), sum(int(row["calls"]) for row in rows)
    print_table(
        [f"{len(texts)} formulas", "Calls", "CPU", "Ratio"],
        [
            ["`qbf-gallery run`, with its report", f"{made:,}", f"{ours:.0f} s", "1"],
            ["the plain loop", f"{calls:,}", f"{plain:.0f} s", f"{plain / ours:.1f}"],
            ["the plain loop's calls alone", "", f"{tools:.0f} s", f"{tools / ours:.1f}"],
        ],
    )
    print(f"{equal:,} of {len(rows):,} chains have the plain loop's outcome, answer and rounds.")


if __name__ == "__main__":
    main()
