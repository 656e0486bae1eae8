"""Clients that cheat, dawdle or babble, against a real server."""

import asyncio
import base64
import contextlib
import hashlib
import json
import random
from itertools import combinations

import psutil
import pytest
import zstandard
from websockets.exceptions import ConnectionClosed

from qbf_gallery.league import database
from qbf_gallery.league.instances import Instance
from qbf_gallery.league.referee import Match, Schedule
from tests.league.harness import SAT, UNSAT, League, eventually, model_of


def test_answers_are_judged(tmp_path):
    league = League(tmp_path, {"a.cnf": SAT}, {"a.cnf": "unsat"})  # a mistaken label, which a model overrides
    names = ["first", "second", "twice", "bad hash", "bad model", "no model", "empty", "early", "victim", "late"]
    token = {name: league.add_solver(name) for name in names}
    with league.serving(), league.client() as client, league.client() as thief:
        client.register(*token.values())
        client.answer(token["early"])
        assert client.ask("requeststatus")["message"]["state"] == "registration"
        text = client.start_match()
        assert client.ask("requeststatus")["message"]["state"] == "running"
        model = model_of(text)
        client.answer(token["first"], model)
        client.answer(token["second"], model)
        client.answer(token["twice"])
        client.answer(token["twice"], model)
        client.answer(token["bad hash"], model, hashed=[0])
        client.answer(token["bad model"], [0])
        client.send("solution", solver_token=token["no model"], is_satisfiable=True)
        client.answer(token["empty"], [])
        thief.answer(token["victim"])
        assert "not registered" in thief.complaints()[token["victim"]][0]
        assert [thief.ask(kind)["result"] for kind in ("requestkey", "requestinstance")] == ["error"] * 2
        assert thief.ask("registersolver", solver_token="guess")["result"] == "error"
        league.finish()
        client.answer(token["late"], model)
        complaints = client.complaints()
    outcomes = league.outcomes()
    assert list(outcomes)[:2] == ["first", "second"]
    assert list(outcomes.values()) == ["correct"] * 2 + ["none"] * 5 + ["wrong"] * 3
    assert set(list(outcomes)[-3:]) == {"twice", "bad hash", "bad model"}
    assert set(complaints) == {token[name] for name in ("early", "twice", "bad hash", "bad model", "empty", "late")}
    assert league.query("SELECT played_sha256 FROM matches") == [(hashlib.sha256(text.encode()).hexdigest(),)]
    assert league.command("formula", 1).stdout == text
    assert len(league.query("SELECT * FROM certificates")) == 1
    assert not any(secret.encode() in league.db.read_bytes() for secret in token.values())


def test_nobody_gets_the_key_early_and_its_order_favours_nobody(tmp_path):
    league = League(tmp_path, {"a.cnf": UNSAT})
    token = league.add_solver("eager")
    with league.serving(), league.client() as client:
        client.register(token)
        client.send("requestkey")
        with pytest.raises(TimeoutError):
            client.socket.recv(0.5)
        league.step()
        assert len(base64.b64decode(client.receive()["message"]["key"])) == 32

    class Recorder:
        def send_text(self, text):
            served.append(self)

    async def release():
        Match(Instance(None, 0, b"key", b""), awaiting_key=set(sockets)).release_key(1)

    sockets, served = [Recorder() for _ in range(3)], []
    for _ in range(300):
        asyncio.run(release())
    assert len({tuple(served[start : start + 3]) for start in range(0, 900, 3)}) == 6


def test_late_clients_wait_and_old_answers_do_not_count(tmp_path):
    league = League(tmp_path, {"a.cnf": UNSAT}, {"a.cnf": "unsat"})
    slow, late = league.add_solver("slow"), league.add_solver("late")
    with league.serving(), league.client() as one, league.client() as other:
        one.register(slow)
        one.start_match()
        other.send("registersolver", solver_token=late)
        league.finish()
        assert other.receive()["result"] == "ok"
        assert other.ask("requeststatus")["message"]["state"] == "registration"
        other.register(slow)
        other.start_match()
        one.answer(slow)
        other.answer(late)
        league.finish(2)
    assert (league.outcomes(1), league.outcomes(2)) == ({"slow": "none"}, {"late": "correct", "slow": "none"})
    assert one.key != other.key
    assert len(set(league.query("SELECT seed FROM matches"))) == 2


def test_a_solver_that_is_taken_out_before_the_start_does_not_play(tmp_path):
    league = League(tmp_path, {"a.cnf": UNSAT}, {"a.cnf": "unsat"})
    token = {name: league.add_solver(name) for name in ("replaced", "retired", "changed", "stays", "qbf")}
    league.run("formats", "qbf", "qdimacs")
    with league.serving():
        with league.client() as client:
            client.register(token["replaced"], token["retired"], token["changed"])
            client.send("requestkey")
            league.run("replace-token", "replaced")
            league.run("retire", "retired")
            league.run("formats", "changed", "qcir")
            league.step()
            with pytest.raises(ConnectionClosed, match="not played"):
                client.receive()
        for names, cause in (["retired"], "is retired"), (["qbf", "changed"], "no format in common"):
            with league.client() as client:
                for name in names:
                    assert client.ask("registersolver", solver_token=token[name])["result"] == "ok"
                assert cause in client.ask("requestinstance")["error"]
        with league.client() as client:
            client.register(token["stays"], token["retired"])
            client.start_match()
            client.answer(token["stays"])
            client.answer(token["retired"])
            assert client.ask("requeststatus")["result"] == "ok"
            league.run("replace-token", "stays")  # that takes back no answer
            league.finish()
    assert league.outcomes() == {"stays": "correct"}


def test_a_client_with_many_solvers_keeps_its_allowance_of_messages(tmp_path):
    league = League(tmp_path, {"a.cnf": UNSAT})
    tokens = [league.add_solver(str(number)) for number in range(10)]
    with league.serving(), league.client() as client:
        client.register(*tokens)
        client.register(tokens[0])
        for _ in range(700):
            client.answer(tokens[1])
        assert client.ask("requeststatus")["result"] == "ok"


def test_a_search_is_repeated_only_with_more_time_and_ends_with_its_server(tmp_path):
    league = League(tmp_path, {"hard.qdimacs": pigeonhole(14)}, draws=[("hard.qdimacs", True)])
    token = league.add_solver("x")
    with league.serving("--evidence-time", 0.2), league.client() as client:
        client.register(token)
        client.start_match()
        league.finish()
        eventually(lambda: "match 1 has no certificate: out of time" in league.log.read_text())
    assert (league.outcomes(), league.query("SELECT sought FROM matches")) == ({"x": None}, [(0.2,)])
    with league.serving("--evidence-time", 600):
        server = psutil.Process(league.process.pid)
        searching = eventually(lambda: len(found := server.children(recursive=True)) >= 7 and found)
    eventually(lambda: not any(map(is_alive, searching)))
    assert league.query("SELECT sought FROM matches") == [(0.2,)]


def pigeonhole(holes):
    pigeons = [range(1 + holes * pigeon, 1 + holes * (pigeon + 1)) for pigeon in range(holes + 1)]
    clauses = pigeons + [(-a, -b) for one, other in combinations(pigeons, 2) for a, b in zip(one, other, strict=True)]
    return f"p cnf {pigeons[-1][-1]} {len(clauses)}\n" + "".join(f"{' '.join(map(str, row))} 0\n" for row in clauses)


def test_bad_clients_harm_nobody(tmp_path):
    chance = random.Random(1)
    clauses = "".join(f"{v} {chance.randrange(1, 40001)} 0\n" for v in range(1, 40001))
    league = League(tmp_path, {"large.cnf": f"p cnf 40000 40000\n{clauses}", "broken.cnf": "p cnf 1 1\nx 0\n"})
    good, greedy = league.add_solver("good"), league.add_solver("greedy")
    with league.serving(), league.client() as client:
        client.register(good)
        with league.client() as bad:
            bad.register(greedy)
            for _ in range(4):
                bad.register()
            with pytest.raises(ConnectionClosed, match="5 times"):
                bad.ask("requestinstance")
        client.start_match()
        with league.client() as bad:
            for junk in ("", "{", "[]", b"\x00", '{"message_type": "registersolver"}', "[" * 50000):
                bad.socket.send(junk)
                assert bad.receive()["result"] == "error"
            bad.send("solution", solver_token=7)
            bad.send("assignment", solver_token=good, assignment=["x"])
            assert bad.ask("requeststatus")["result"] == "ok"
        for messages in (["x" * 70000], ['{"message_type": "solution"}'] * 600):
            with league.client() as bad, pytest.raises(ConnectionClosed):
                for message in messages:
                    bad.socket.send(message)
                bad.receive()
        client.answer(good, [*range(1, 40001), 0])
        league.finish()
    assert league.outcomes() == {"good": "correct", "greedy": "none"}


def test_random_conversations_change_no_result(tmp_path):
    league = League(tmp_path, {"a.cnf": SAT})
    good, victim, own = map(league.add_solver, ["good", "victim", "babbler"])
    chance = random.Random(1)
    kinds = ["requeststatus", "requesterrors", "requestinstance", *["solution", "assignment"] * 3, "", None]
    values = {
        "solver_token": [own, own, own, good, victim, "", "\ud800", "x" * 300, 7, None],
        "is_satisfiable": [True, True, False, "true", 1, None],
        "assignment_hash": [hashlib.md5(b"[0]").hexdigest(), "é", None, []],
        "assignment": [[0], [], [1, -1], [2**70], [1.5], [[1]], "1", [1] * 21800, [1] * 22000],
    }

    def babble(bad, held):
        """`held` are requests whose reply waits for the next phase, and so come last."""
        with contextlib.suppress(ConnectionClosed):
            for _ in range(40):
                fields = {key: chance.choice(choices) for key, choices in values.items() if chance.random() < 0.9}
                text = json.dumps({"message_type": chance.choice(kinds), **fields})
                cut = chance.randrange(len(text))
                bad.socket.send(chance.choice([text] * 5 + [text[:cut], text.encode(), [text[:cut], text[cut:]]]))
            bad.send(chance.choice(held), solver_token=own)

    with league.serving(), league.client() as client, contextlib.ExitStack() as stack:
        client.register(good, victim)
        babblers = [stack.enter_context(league.client()) for _ in range(40)]
        for bad in babblers[::2]:
            assert bad.ask("registersolver", solver_token=own)["result"] == "ok"
        for bad in babblers[:10]:
            babble(bad, ["requestkey"])
        text = client.start_match()
        for bad in babblers[10:]:
            babble(bad, ["nextmatch", "registersolver"])
        client.answer(good, model_of(text))
        assert client.complaints() == {}
        league.finish()
    outcomes = league.outcomes()
    assert outcomes.pop("babbler") != "correct"
    assert outcomes == {"good": "correct", "victim": "none"}


def test_a_match_is_void_if_the_server_cannot_check_a_model(tmp_path):
    league = League(tmp_path, {"a.cnf": SAT})
    token = league.add_solver("x")
    with league.serving(), league.client() as client:
        client.register(token)
        with database.transaction(league.db, write=True) as db:
            db.execute("UPDATE texts SET content = ?", (zstandard.compress(b"damaged"),))
        client.answer(token, model_of(client.start_match()))
        league.step()
        eventually(lambda: "match 1 is void: a model could not be checked" in league.log.read_text())
    assert league.query("SELECT state FROM matches") == [("void",)]
    assert league.standings()[0]["matches"] == "0"


def test_a_killed_server_keeps_finished_matches_and_voids_the_running_one(tmp_path):
    league = League(tmp_path, {"a.cnf": SAT})
    token = league.add_solver("x")
    with league.serving(), league.client() as client:
        client.play(token)
        client.register(token)
        client.answer(token, model_of(client.start_match()))
        league.await_finished()
        workers = psutil.Process(league.process.pid).children()
        league.process.kill()
    assert workers
    eventually(lambda: not any(map(is_alive, workers)))
    with league.serving(), league.client() as client:
        assert league.query("SELECT state FROM matches") == [("finished",), ("void",)]
        assert league.standings()[0]["wins"] == "1"
        second = league.command("serve", "--pool", league.pool, "--port", 0)
        assert (second.returncode, "another server" in second.stderr) == (1, True)
        client.register(token)


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize(("now", "start"), [(7200, 10800), (10000, 10800), (10790, 14400)])
def test_matches_start_on_the_hour(now, start):
    assert Schedule(900, 2700).next_start(now) == start
    assert Schedule(5, 600).next_start(now) == now + 5
