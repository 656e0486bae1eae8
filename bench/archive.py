"""Packing and verifying large formulas, beside tar, the same compressor and sha256sum on the formulas and the report.

python bench/archive.py [--megabytes 2000]
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from timing import GALLERY, cost, print_table, write_edition

from qbf_gallery.formulas.cnf import Block, Cnf
from qbf_gallery.formulas.writing import to_bytes

FILES = 4


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=2000)
    clauses = parser.parse_args().megabytes * 10**6 // FILES // 21
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_edition(folder, 1, 2)
        for number in range(FILES):
            chance, width = np.random.default_rng(number), 30_000
            variables = chance.integers(1, width + 1, (clauses, 3), np.int32) + np.int32([0, width, 2 * width])
            literals = (variables * chance.choice(np.int32([-1, 1]), variables.shape)).ravel()
            blocks = (Block("e", np.arange(1, 3 * width + 1, dtype=np.int32)),)
            formula = Cnf(3 * width, blocks, literals, np.arange(0, len(literals) + 1, 3))
            (folder / "formulas" / f"large{number}").write_bytes(to_bytes(formula))
        cost(GALLERY, "run", "edition.yaml", cwd=folder)
        files, rows = "formulas results/bench/report", []
        for suffix, compressor in (("zst", "zstd -3 --single-thread"), ("gz", "gzip -3")):
            pack = f"find {files} -type f -exec sha256sum {{}} + > sums; tar -I '{compressor}' -cf b.tar {files} sums"
            check = f"rm -rf b; mkdir b; tar -I '{compressor.split()[0]}' -xf b.tar -C b; cd b; sha256sum -c sums"
            for words, script in ((["archive", "edition.yaml", "-o"], pack), (["verify"], check)):
                ours = cost(GALLERY, *words, f"a.tar.{suffix}", cwd=folder)
                theirs = cost("sh", "-ec", script, cwd=folder)
                rows.append(
                    [f"`{words[0]}`, .tar.{suffix}", ours, f"{theirs.wall:.2f} s", f"{ours.wall / theirs.wall:.2f}"]
                )
    print_table(["", "Ours", "tar, compressor and sha256sum", "Ratio"], rows)


if __name__ == "__main__":
    main()
