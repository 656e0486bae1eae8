"""How many of the formulas that some solver answers in 1 s are certified in 10 s, beside QBFcert.

python bench/portfolio.py CORPUS [--qbfcert FOLDER] [--sample N] [--answers FILE]

CORPUS has qdimacs/FAMILY/FILE. The 10 s are for solving and checking together, without Python's start-up. QBFcert gets
DepQBF's trace; bench/certificates.py says how it is laid out.
"""

import argparse
import collections
import json
import random
import sys
from pathlib import Path

from certificates import Bench
from timing import print_table

from qbf_gallery.errors import InputError
from qbf_gallery.execute.seeking import seek_evidence
from qbf_gallery.execute.single import single_runs
from qbf_gallery.execute.supervision import Supervisor
from qbf_gallery.formulas.conversion import convert
from qbf_gallery.formulas.reading import read
from qbf_gallery.tools.provision import provide

SOLVERS = ("caqe-bloqqer", "depqbf", "rareqs", "qute", "caqe", "qfun", "depqbf-ldq", "nenofex")
ANSWERING_S, CERTIFYING_S = 1, 10


def answers(corpus, paths, cache):
    """The answer of the first solver that gives one, or an empty text."""
    known = json.loads(cache.read_text()) if cache and cache.exists() else {}
    programs = [provide(name) for name in SOLVERS]
    with single_runs() as executor:
        for path in paths:
            name = str(path.relative_to(corpus))
            if name not in known:
                try:
                    text = convert(read(path).formula, "qdimacs")
                except InputError:
                    continue
                said = (executor.run(program, text, "qdimacs", ANSWERING_S).answer for program in programs)
                known[name] = next(filter(None, said), "")
                if cache:
                    cache.write_text(json.dumps(known, indent=1))
            if known[name]:
                yield path, known[name]


def by_qbfcert(folder, path):
    with Supervisor() as supervisor:
        bench = Bench(supervisor, folder.resolve(), CERTIFYING_S)
        solving = bench.solve(convert(read(path).formula, "qdimacs"), CERTIFYING_S)
        if solving.exit_code not in (10, 20):
            return False
        cost = bench.theirs(solving.exit_code)
        return cost.certified and solving.cpu_s + cost.seconds <= CERTIFYING_S


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path, metavar="CORPUS")
    parser.add_argument("--qbfcert", type=Path, metavar="FOLDER")
    parser.add_argument("--sample", type=int, help="so many of the corpus's formulas (default: all)")
    parser.add_argument("--answers", type=Path, metavar="FILE", help="keeps the solvers' answers for the next time")
    args = parser.parse_args()
    paths = sorted(args.corpus.glob("qdimacs/*/*"))
    paths = random.Random(1).sample(paths, args.sample or len(paths))
    routes, answered, theirs = collections.Counter(), 0, 0
    for path, answer in answers(args.corpus, paths, args.answers):
        sought = seek_evidence(path, CERTIFYING_S)
        if sought.outcome.proves not in (None, answer):
            sys.exit(f"{path}: a solver says {answer}, but the evidence proves the opposite")
        peer = bool(args.qbfcert) and by_qbfcert(args.qbfcert, path)
        answered, theirs = answered + 1, theirs + peer
        routes.update([sought.route] if sought.evidence else [])
        print(f"{path.name}: {sought.route or sought.outcome.reason}{'; QBFcert too' if peer else ''}", file=sys.stderr)
    shares = [("qbf-gallery (target: 90%)", routes.total()), *([("QBFcert", theirs)] if args.qbfcert else [])]
    print_table(["Certifier", f"Of {answered}", "Share"], ([name, n, f"{n / answered:.0%}"] for name, n in shares))
    print_table(["Route", "Formulas"], routes.most_common())


if __name__ == "__main__":
    main()
