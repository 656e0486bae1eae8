import dataclasses
import gzip
import hashlib
import itertools
import json
import lzma
import random

import pytest

from qbf_gallery import files
from qbf_gallery.errors import InputError
from qbf_gallery.formulas.cnf import Cnf
from qbf_gallery.league import answers, database, instances, messages
from qbf_gallery.league.pool import read_pool
from qbf_gallery.sets import members
from qbf_gallery.store.formulas import Formula
from qbf_gallery.store.store import Store
from tests.league.harness import FALSE_QBF, SAT, TRUE_QBF, TRUE_QCIR, League


def prepared(league, name):
    pool = read_pool(league.pool)
    with database.transaction(league.db, write=True) as db:
        answers.add_pool(db, pool.formulas, {})
    instance = instances.prepare(league.db, pool, name)
    return instance, lzma.decompress(instances.encrypt(instance.key, instance.payload)).decode()


def test_the_cipher_is_the_clients():
    encrypted = instances.encrypt(bytes(range(32)), b"League of SAT Solvers, test")
    assert encrypted.hex() == "bc3817c93fdcbf8ac0d6c8701ce2655262cad0acc600a3c96ddbdd"


@pytest.mark.parametrize(
    ("name", "text", "kind", "second_line"),
    [
        ("a.cnf", "c secret\n" + SAT, "sat", "-1234"),
        ("a.qdimacs", SAT, "qbf", "e"),
        ("a.cnf", TRUE_QBF, "qbf", "a"),
        ("a.dqdimacs", "p cnf 3 1\na 1 2 0\nd 3 1 0\n1 2 3 0\n", "qbf", "a"),
        ("a.qcir", "#QCIR-G14\nforall(secret)\nexists(y)\noutput(g)\ng = or(secret, y)\n", "qbf", "f"),
    ],
)
def test_formulas_keep_their_kind_and_lose_their_names(tmp_path, name, text, kind, second_line):
    instance, played = prepared(League(tmp_path, {name: text}), name)
    assert instance.draw.kind == kind
    assert played.splitlines()[1][0] in second_line
    assert "secret" not in played


def test_no_two_matches_send_the_same_text(tmp_path):
    league = League(tmp_path, {"README.md": "", ".hidden/a.cnf": SAT})
    chain = "p cnf 30 29\n" + "".join(f"-{v} {v + 1} 0\n" for v in range(1, 30))
    (league.pool / "a.CNF.gz").write_bytes(gzip.compress(chain.encode()))
    assert len({chain, *(prepared(league, "a.CNF.gz")[1] for _ in range(3))}) == 4
    pool = read_pool(league.pool)
    assert list(pool.formulas) == ["a.CNF.gz"]
    (league.pool / "a.CNF.gz").write_text(SAT)
    with pytest.raises(InputError, match="has changed"):
        pool.content("a.CNF.gz")


@pytest.mark.parametrize(("text", "digest"), [(TRUE_QBF, "1bf8e04dad37fec5"), (TRUE_QCIR, "d1d2505f2e042383")])
def test_a_negated_match_of_format_2_can_be_written_again(tmp_path, text, digest):
    """The database holds only the seed, so a change of these bytes would lose the formulas of past matches."""
    league = League(tmp_path, {"f.qdimacs": text})
    draw = dataclasses.replace(prepared(league, "f.qdimacs")[0].draw, seed=7, negated=True)
    played = instances.text_of(instances.played_formula(league.db, draw), "qbf")
    assert hashlib.sha256(played).hexdigest().startswith(digest)


def test_an_editions_set_is_a_pool_with_its_answers(tmp_path):
    objects, folder = Store(tmp_path / "store").objects, tmp_path / "sets" / "all"
    rows = [("t.qdimacs", TRUE_QBF, True, "sat"), ("f.qdimacs", FALSE_QBF, True, ""), ("x.qdimacs", SAT, False, "sat")]
    table = [
        Formula(name, input=objects.put(text.encode()), included=included, columns={"truth": truth})
        for name, text, included, truth in rows
    ]
    files.write_bytes(folder / "formulas.csv", members.table_bytes(table))
    pool = read_pool(folder)
    assert (list(pool.formulas), pool.answers) == (["t.qdimacs", "f.qdimacs"], {"t.qdimacs": "sat"})
    assert pool.content("f.qdimacs").decode() == FALSE_QBF


def test_models_are_judged_as_by_brute_force():
    chance, valid = random.Random(1), 0
    for _ in range(3000):
        clauses = [chance.sample([-3, -2, -1, 1, 2, 3], chance.randrange(4)) for _ in range(chance.randrange(4))]
        model = chance.choices([-3, -2, -1, 1, 2, 3, 0, -4, 2**70], [9] * 6 + [1] * 3, k=chance.randrange(5))
        worlds = itertools.product([1, -1], [2, -2], [3, -3])
        body = set(model[:-1] if model[-1:] == [0] else model)
        expected = any(body <= set(world) for world in worlds) and all(body & set(clause) for clause in clauses)
        assert (instances.model_fault(Cnf.build([("e", [1, 2, 3])], clauses), model) == "") == expected
        valid += expected
    assert valid > 300


def test_damaged_messages_are_never_a_valid_model(tmp_path):
    league = League(tmp_path, {"a.cnf": "p cnf 1 1\n1 0\n"})
    draw = prepared(league, "a.cnf")[0].draw
    good = {"message_type": "assignment", "solver_token": "t", "assignment": [1, 0]}
    hashes = {"t": hashlib.md5(b"[1, 0]").hexdigest()}
    seeds = [
        good,
        {"message_type": "solution", "solver_token": "t", "is_satisfiable": True},
        {"message_type": "nextmatch"},
    ]
    pieces = [*'{}[]",:-.e01 \\\0é', "null", "true", "NaN", "1e999", "9" * 5000, "[" * 3000, "\\ud800", '"assignment"']
    chance, accepted = random.Random(1), 0
    for _ in range(20000):
        text = json.dumps(chance.choice(seeds))
        for _ in range(chance.randrange(3)):
            place = chance.randrange(len(text))
            text = text[:place] + chance.choice(pieces) + text[place + chance.randrange(3) :]
        if isinstance(message := messages.parse(text), messages.Malformed):
            assert len(messages.error(message.cause)) < 500
            continue
        message.model_dump_json().encode()
        if isinstance(message, messages.Assignment) and message.solver_token == "t":
            fault = instances.check_model(league.db, draw, text, hashes)[1]
            assert (fault == "") == (json.loads(text)["assignment"] == [1, 0])
            accepted += fault == ""
    assert accepted > 1000
