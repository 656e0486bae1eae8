"""A real league server on loopback, and a client that can be made to misbehave."""

import base64
import contextlib
import csv
import hashlib
import io
import json
import lzma
import re
import subprocess
import sys
import time
from pathlib import Path

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from pysat.formula import CNF
from pysat.solvers import Solver
from websockets.sync.client import connect

from qbf_gallery.cli import main
from qbf_gallery.league import database, solvers

COMMAND = [sys.executable, "-m", "qbf_gallery", "league"]
STEPPED = [sys.executable, Path(__file__).with_name("stepped.py"), "league"]
PATIENCE = 120

SAT = "p cnf 4 5\n1 2 0\n-1 3 0\n-2 -3 0\n-3 4 0\n1 -4 0\n"
UNSAT = "p cnf 3 5\n1 2 0\n-1 2 0\n1 -2 0\n-1 -2 3 0\n-3 0\n"
TRUE_QBF = "p cnf 2 2\na 1 0\ne 2 0\n1 2 0\n-1 -2 0\n"
TRUE_QCIR = "#QCIR-G14\nforall(x)\nexists(y)\noutput(g)\ng = xor(x, y)\n"
FALSE_QBF = "p cnf 2 2\ne 2 0\na 1 0\n1 2 0\n-1 -2 0\n"


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return value


class League:
    def __init__(self, folder, formulas, answers=None, draws=None):
        """`draws` are the stepped server's choices, in a cycle: each a name, and whether to negate it."""
        self.folder, self.db, self.pool = folder, folder / "league.db", folder / "pool"
        self.log, self.options = folder / "server.log", []
        for name, text in formulas.items():
            (self.pool / name).parent.mkdir(parents=True, exist_ok=True)
            (self.pool / name).write_text(text)
        if answers:
            self.options = ["--answers", self.answers_file(answers)]
        if draws:
            (folder / "draws.json").write_text(json.dumps(draws))
        database.create(self.db)

    def answers_file(self, answers):
        path = self.folder / "answers.csv"
        path.write_text("formula,answer\n" + "".join(f"{name},{answer}\n" for name, answer in answers.items()))
        return path

    @contextlib.contextmanager
    def serving(self, *options, clock=None):
        """`clock` has the seconds of a registration and a match. Without it, `step` ends each phase."""
        command, (registration, match) = (COMMAND, clock) if clock else (STEPPED, (600, 1200))
        words = ["serve", "--pool", self.pool, "--db", self.db, "--port", 0, "--evidence-time", 0]
        words += [*self.options, *options]
        words += ["--registration", registration, "--match", match]
        with self.log.open("w") as log, subprocess.Popen([*command, *map(str, words)], stderr=log) as self.process:
            try:
                eventually(lambda: "listening" in self.log.read_text() or self.process.poll() is not None)
                self.url = re.search(r"listening on (http://127\.0\.0\.1:\d+)|$", self.log.read_text())[1]
                assert self.url, self.log.read_text()
                self.host = self.url.replace("http", "ws") + "/match_server/sat/"
                yield self
            finally:
                self.process.terminate()
        assert "Traceback" not in self.log.read_text(), self.log.read_text()

    def step(self):
        (self.folder / "step").touch()
        eventually(lambda: not (self.folder / "step").exists())

    def finish(self, number=1):
        self.step()
        self.await_finished(number)

    def add_solver(self, name, **options):
        with database.transaction(self.db, write=True) as db:
            return solvers.add(db, name, **options)

    def run(self, *words):
        """A command in this process, which is quicker. Returns the exit status and all that it printed."""
        output = io.TextIOWrapper(io.BytesIO(), write_through=True)
        with contextlib.redirect_stdout(output), contextlib.redirect_stderr(output):
            status = main(["league", *map(str, words), "--db", str(self.db)])
        return status, output.buffer.getvalue().decode()

    def command(self, *words):
        return subprocess.run([*COMMAND, *map(str, words), "--db", self.db], capture_output=True, text=True)

    def standings(self, *options):
        return list(csv.DictReader(io.StringIO(self.run("standings", *options)[1])))

    def query(self, sql):
        with database.transaction(self.db) as db:
            return [tuple(row) for row in db.execute(sql)]

    def await_finished(self, count=1):
        eventually(lambda: self.log.read_text().count(" finished") >= count)

    def outcomes(self, match=1):
        sql = f"SELECT name, outcome FROM entries JOIN solvers ON solver = id WHERE match = {match} ORDER BY place"
        return dict(self.query(sql))

    @contextlib.contextmanager
    def client(self):
        with connect(self.host, proxy=None, max_size=2**25, max_queue=None, close_timeout=1) as socket:
            yield Client(self, socket)


class Client:
    def __init__(self, league, socket):
        self.league, self.socket = league, socket
        assert self.receive() == {"version": {"major": 1, "minor": 0}}

    def receive(self):
        return json.loads(self.socket.recv(PATIENCE))

    def send(self, kind, **fields):
        self.socket.send(json.dumps({"message_type": kind, **fields}))

    def ask(self, kind, **fields):
        self.send(kind, **fields)
        return self.receive()

    def register(self, *tokens):
        assert self.ask("nextmatch") == {"result": "ok", "message": None}
        for token in tokens:
            assert self.ask("registersolver", solver_token=token)["result"] == "ok"
        size = self.ask("requestinstance")["message"]["size"]
        self.payload = self.socket.recv(PATIENCE)
        assert len(self.payload) == size

    def start_match(self):
        self.league.step()
        return self.await_formula()

    def await_formula(self):
        self.key = base64.b64decode(self.ask("requestkey")["message"]["key"])
        cipher = Cipher(algorithms.AES(self.key), modes.CTR((1).to_bytes(16)))
        return lzma.decompress(cipher.decryptor().update(self.payload)).decode()

    def answer(self, token, model=None, hashed=None):
        digest = hashlib.md5(str(hashed or model or []).encode()).hexdigest()
        self.send("solution", solver_token=token, is_satisfiable=model is not None, assignment_hash=digest)
        if model is not None:
            self.send("assignment", solver_token=token, assignment=model)

    def claim(self, token, is_true):
        self.send("solution", solver_token=token, is_satisfiable=is_true)

    def play(self, token):
        self.register(token)
        self.answer(token, model_of(self.start_match()))
        self.league.step()

    def complaints(self):
        return self.ask("requesterrors")["message"]["errors"]


def model_of(text):
    with Solver(bootstrap_with=CNF(from_string=text)) as solver:
        return [*solver.get_model(), 0] if solver.solve() else None
