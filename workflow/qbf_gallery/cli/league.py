"""`qbf-gallery league`: host a live league, administer it, or play in one."""

import argparse
import importlib.util
import logging
import re
import sys
from collections.abc import Callable
from pathlib import Path

from qbf_gallery.cli import _values
from qbf_gallery.errors import InputError

_EXTRA = (
    "argon2",
    "cryptography",
    "itsdangerous",
    "limits",
    "openskill",
    "python_multipart",
    "starlette",
    "uvicorn",
    "websockets",
)


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(metavar="ACTION", required=True)

    def action(name: str, handler: Callable[[argparse.Namespace], None], summary: str) -> argparse.ArgumentParser:
        command = actions.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        command.set_defaults(handler=handler)
        if handler is not _solve:
            command.add_argument("--db", type=Path, required=True, metavar="FILE", help="the league's database")
        return command

    serve = action("serve", _serve, "run matches and serve the pages")
    option = serve.add_argument
    option("--pool", type=Path, required=True, metavar="DIR", help="a folder of formulas, or results/NAME/sets/SET")
    option("--answers", type=Path, metavar="CSV", help="a table of known answers")
    option("--host", default="127.0.0.1", metavar="ADDRESS", help="where to listen (default: %(default)s)")
    option("--port", type=_port, default=8765, metavar="P", help="0 picks a free one (default: %(default)s)")
    option("--public-url", type=_url, metavar="URL", help="where players reach the league, if a proxy is in front")
    option("--registration", type=_values.seconds, default=900, metavar="S", help="seconds (default: %(default)s)")
    option("--match", type=_values.seconds, default=2700, metavar="S", help="seconds (default: %(default)s)")
    option(
        "--rules",
        choices=["evidence", "original"],
        default="evidence",
        help="under the original rules, a formula is unsatisfiable unless someone has a model (default: %(default)s)",
    )

    add = action("add-solver", _add_solver, "add a solver and print its token")
    add.add_argument("name", metavar="NAME")
    add.add_argument("--description", default="", metavar="TEXT")
    add.add_argument("--source", default="", metavar="URL")
    action("replace-token", _replace_token, "print a new token for a solver").add_argument("name", metavar="NAME")
    reassign = action("reassign", _reassign, "give a solver to an account, and revoke its token")
    reassign.add_argument("name", metavar="NAME")
    reassign.add_argument("account", metavar="ACCOUNT")

    standings = action("standings", _standings, "print the standings as CSV")
    standings.add_argument("--recompute", action="store_true", help="first derive all ratings again from the history")
    action("runs", _runs, "print the rated matches as a table of runs, for `qbf-gallery report`")
    evidence = action("evidence", _evidence, "settle matches by a certificate or by known answers")
    evidence.add_argument("number", type=int, nargs="?", metavar="MATCH")
    evidence.add_argument("certificate", type=Path, nargs="?", metavar="CERT", help="AIGER, or a SAT solver's model")
    evidence.add_argument("--answers", type=Path, metavar="CSV", help="a table of known answers")
    evidence.add_argument("--time-limit", type=_values.seconds, default=600, metavar="S", help="(default: %(default)s)")
    formula = action("formula", _formula, "print a match's formula as it was played")
    formula.add_argument("number", type=int, metavar="MATCH")

    solve = action("solve", _solve, "run a catalogue solver, and answer as los_client expects")
    solve.add_argument("solver", metavar="SOLVER")
    solve.add_argument("formula", type=Path, metavar="FILE")
    solve.add_argument("--time-limit", type=_values.seconds, default=2340, metavar="S", help="(default: %(default)s)")


def run(args: argparse.Namespace) -> int:
    if args.handler is not _solve and not all(map(importlib.util.find_spec, _EXTRA)):
        raise InputError("the league is an optional extra; install it with: pip install 'qbf-gallery[league]'")
    args.handler(args)
    return 0


def _port(text: str) -> int:
    if not (text.isdecimal() and int(text) < 2**16):
        raise argparse.ArgumentTypeError(f"{text!r} is not a port")
    return int(text)


def _url(text: str) -> str:
    if not re.fullmatch(r"https?://[^/\s]+/?", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not of the form https://HOST, without a path")
    return text


def _serve(args: argparse.Namespace) -> None:
    from qbf_gallery.league import pool, referee, server

    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%Y-%m-%d %H:%M:%S")
    logging.getLogger("qbf_gallery.league").setLevel(logging.INFO)
    server.serve(
        args.db,
        pool.read_pool(args.pool),
        referee.Schedule(args.registration, args.match),
        rules=args.rules,
        answers=args.answers,
        host=args.host,
        port=args.port,
        public_url=args.public_url,
    )


def _add_solver(args: argparse.Namespace) -> None:
    from qbf_gallery.league import accounts, database

    database.create(args.db)
    with database.transaction(args.db, write=True) as db:
        token = accounts.add_solver(db, args.name, args.description, args.source)
    print(token)


def _replace_token(args: argparse.Namespace) -> None:
    from qbf_gallery.league import accounts, database

    with database.transaction(args.db, write=True) as db:
        token = accounts.replace_token(db, accounts.solver_named(db, args.name))
    print(token)


def _reassign(args: argparse.Namespace) -> None:
    from qbf_gallery.league import accounts, database

    with database.transaction(args.db, write=True) as db:
        accounts.reassign(db, args.name, args.account)
    print(f"{args.name} now belongs to {args.account}, who can make a token for it on the account page")


def _standings(args: argparse.Namespace) -> None:
    from qbf_gallery import tables
    from qbf_gallery.league import database, history, ratings

    with database.transaction(args.db, write=args.recompute) as db:
        if args.recompute:
            ratings.update(db, from_scratch=True)
        rows = [[row[name] for name in ("name", "rating", "matches", "wins", "wrong")] for row in history.standings(db)]
    sys.stdout.buffer.write(tables.rows_bytes([["solver", "rating", "matches", "wins", "wrong"], *rows]))


def _runs(args: argparse.Namespace) -> None:
    from qbf_gallery import tables
    from qbf_gallery.league import database, history

    with database.transaction(args.db) as db:
        runs = history.runs(db)
        sys.stdout.buffer.write(tables.rows_bytes([[column[0] for column in runs.description], *runs]))


def _evidence(args: argparse.Namespace) -> None:
    from qbf_gallery.league import database, evidence, records

    if not (args.certificate or args.answers) or (args.number is not None and not args.certificate):
        raise InputError("give MATCH and CERT, or --answers CSV")
    if args.answers:
        with database.transaction(args.db, write=True) as db:
            count = records.add_answers(db, args.answers)
        print(f"formulas with an answer in {args.answers}: {count}")
    if args.certificate:
        answer = evidence.submit(args.db, args.number, args.certificate, args.time_limit)
        print(f"valid: the formula of match {args.number} is {answer}")


def _formula(args: argparse.Namespace) -> None:
    from qbf_gallery.league import evidence

    sys.stdout.buffer.write(evidence.played_text(args.db, args.number))


def _solve(args: argparse.Namespace) -> None:
    from qbf_gallery.league import wrapper

    wrapper.print_answer(args.solver, args.formula, args.time_limit)
