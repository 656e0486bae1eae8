import hashlib

import pytest

from qbf_gallery.generators.registry import GENERATORS, generate
from tests.generators.solving import lines, solve

# The fingerprint at n = 5, the variables and the clauses. The fingerprints of confirmed families are QBFFam's.
FAMILIES = {
    "CR": ("0eae5edc84eb8dfe", lambda n: ((n + 1) ** 2, 2 * n * n + 2)),
    "EQ": ("dc03d621e737fda1", lambda n: (3 * n, 2 * n + 1)),
    "KBKF": ("e5d4798c01416fac", lambda n: (4 * n, 4 * n + 1)),
    "LDKBKF": ("11ee84ba375f7a14", lambda n: (4 * n, 4 * n + 1)),
    "LDPARITY": ("40735239c9e5f3a4", lambda n: (2 * n, 8 * n - 6)),
    "PARITY": ("a052b8f37e9c74dc", lambda n: (2 * n, 4 * n - 2)),
    "TRAPDOOR": ("d72514792ada9eb2", lambda n: (2 * n * n + 2 * n + 3, n**3 + 7 * n * n + 7 * n + 1)),
    "MIRRORCR": ("b06dc8fbbe793cc7", lambda n: ((n + 1) ** 2, 4 * n * n + 4)),
    "TWINCR": ("21b720756bfd6a2f", lambda n: (n * n + 2 * n + 2, 4 * n * n + 2)),
    "TWINEQ": ("3057ccad0eda8c35", lambda n: (4 * n, 4 * n + 1)),
    "QRETRUEKBKF": ("59b9da57256aede3", lambda n: (8 * n + 1, 14 * n - 1)),
    "REVTWINMODEQ": ("74298b4c23d2e5fe", lambda n: (8 * n + 7, 32 * n + 9)),
    "TRUEKBKF": ("becd53b1caf7aef9", lambda n: (8 * n + 1, 14 * n - 1)),
    "TRUEPARITY": ("12a0241b463a869d", lambda n: (2 * n, 4 * n - 2)),
    "EQ2": ("ad44b28e36bc98db", lambda n: (n * n + 4 * n, 4 * n * n + 1)),
    "BEQ": ("fcf9fdebeeb59fc0", lambda n: (6 * n + 2, 5 * n + 2)),
    "LONSING": ("45534430a7955179", lambda n: (n * n + n + 6, n**3 + n * n + n + 6)),
    "QUPARITY": ("59c045cdc1319fa0", lambda n: (2 * n + 1, 8 * n - 6)),
    "QUKBKF": ("60c628b0c1cec63e", lambda n: (5 * n, 4 * n + 1)),
}


@pytest.mark.parametrize("name", FAMILIES)
def test_fingerprint(name):
    [formula] = generate(name, [5], {}, 1, 0)
    header, prefix, clauses = lines(formula.data)
    rows = [[letter, *sorted(block)] for letter, block in prefix] + sorted(map(sorted, clauses))
    text = f"{header}\n" + "".join(f"{' '.join(map(str, row))} 0\n" for row in rows)
    assert hashlib.sha256(text.encode()).hexdigest()[:16] == FAMILIES[name][0]


@pytest.mark.parametrize("name", FAMILIES)
def test_counts_and_every_variable_is_quantified_once(name):
    for formula in generate(name, [2, 3, 4, 11, 20], {}, 1, 0):
        header, prefix, clauses = lines(formula.data)
        variables, length = FAMILIES[name][1](formula.size)
        assert (header, len(clauses)) == (f"p cnf {variables} {length}", length)
        assert sorted(v for _, block in prefix for v in block) == list(range(1, variables + 1))
        assert {abs(x) for clause in clauses for x in clause} == set(range(1, variables + 1))


@pytest.mark.parametrize("name", FAMILIES)
def test_depqbf_gives_the_known_answer(name, real_tool, tmp_path):
    for formula in generate(name, range(2, 6), {}, 1, 0):
        assert solve(real_tool("depqbf"), formula.data, tmp_path / formula.name) == formula.answer


def test_reconstructed_families_say_so_in_family_file_name_and_text():
    assert {g.name for g in GENERATORS.values() if g.reconstructed} == {"MIRRORCR", "TWINCR", "TWINEQ", "REVTWINMODEQ"}
    for name in FAMILIES:
        [formula] = generate(name, [2], {}, 1, 0)
        labelled = {"reconstructed" in text for text in (formula.family, formula.name, formula.data.decode())}
        assert labelled == {GENERATORS[name].reconstructed}
