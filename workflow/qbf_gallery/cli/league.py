"""`qbf-gallery league`: host a live league, administer it, or play in one."""

import argparse
import importlib.util
import logging
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from qbf_gallery.cli import _values
from qbf_gallery.errors import InputError

_T = TypeVar("_T")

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

    option(
        "--evidence-time",
        type=_time_or_zero,
        default=600,
        metavar="S",
        help="how long to seek a certificate after each match; 0 for not at all (default: %(default)s)",
    )
    option(
        "--evidence-memory",
        type=_values.mebibytes,
        default="4G",
        metavar="SIZE",
        help="for a search, and for checking a player's certificate (default: %(default)s)",
    )
    option("--contact", default="", metavar="TEXT", help="how players reach the host, for the log-in page")

    def solver_action(
        name: str, handler: Callable[[argparse.Namespace], None], summary: str
    ) -> argparse.ArgumentParser:
        command = action(name, handler, summary)
        command.add_argument("name", metavar="NAME")
        return command

    add = solver_action("add-solver", _add_solver, "add a solver and print its token")
    add.add_argument("--description", default="", metavar="TEXT")
    add.add_argument("--source", default="", metavar="URL")
    formats_help = "what it reads, such as qdimacs,qcir; also dimacs and dqdimacs"
    add.add_argument("--formats", type=_formats, metavar="LIST", help=f"{formats_help} (default: all)")
    formats = solver_action("formats", _set_formats, "choose the formats of a solver's matches")
    formats.add_argument("formats", type=_formats, metavar="LIST", help=formats_help)
    solver_action("replace-token", _replace_token, "print a new token for a solver")
    version = solver_action("new-version", _new_version, "declare a new version of a solver, with a new rating")
    version.add_argument("--note", default="", metavar="TEXT", help="what has changed")
    solver_action("rename", _rename, "rename a solver").add_argument("new_name", metavar="NEW")
    solver_action("retire", _retire, "take a solver out of the standings")
    solver_action("restore", _restore, "bring a retired solver back")
    recover = action("recover", _recover, "print a link with which an account's owner sets a new password, once")
    recover.add_argument("account", metavar="ACCOUNT")
    reassign = action("reassign", _reassign, "give a solver to an account, and revoke its token")
    reassign.add_argument("name", metavar="NAME")
    reassign.add_argument("account", metavar="ACCOUNT")

    standings = action("standings", _standings, "print the standings as CSV")
    standings.add_argument("--recompute", action="store_true", help="first derive all ratings again from the history")
    action("runs", _runs, "print the rated matches as a table of runs, for `qbf-gallery report`")
    evidence = action("evidence", _evidence, "settle matches by a certificate or by known answers")
    evidence.add_argument("number", type=int, nargs="?", metavar="MATCH")
    evidence.add_argument("certificate", type=Path, nargs="?", metavar="CERT", help="a certificate, or a model")
    evidence.add_argument("--answers", type=Path, metavar="CSV", help="known answers, which outrank those of `serve`")
    evidence.add_argument(
        "--withdraw", action="append", default=[], metavar="FORMULA", help="take back this formula's known answer"
    )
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


def _time_or_zero(text: str) -> float:
    return 0 if text == "0" else _values.seconds(text)


def _formats(text: str) -> list[str]:
    return text.lower().replace(",", " ").split()


def _url(text: str) -> str:
    if not re.fullmatch(r"https?://[^/\s]+/?", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not of the form https://HOST, without a path")
    return text


def _serve(args: argparse.Namespace) -> None:
    from qbf_gallery.league import pool, proving, referee, server

    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%Y-%m-%d %H:%M:%S")
    logging.getLogger("qbf_gallery.league").setLevel(logging.INFO)
    settings = server.Settings(
        schedule=referee.Schedule(args.registration, args.match),
        rules=args.rules,
        answers=args.answers,
        evidence=proving.Budget(args.evidence_time, args.evidence_memory),
        host=args.host,
        port=args.port,
        public_url=args.public_url,
        contact=args.contact,
    )
    server.serve(args.db, pool.read_pool(args.pool), settings)


def _add_solver(args: argparse.Namespace) -> None:
    from qbf_gallery.league import database, solvers

    database.create(args.db)
    with database.transaction(args.db, write=True) as db:
        formats = solvers.FORMATS if args.formats is None else args.formats
        token = solvers.add(db, args.name, args.description, args.source, formats)
    print(token)


def _change_solver(args: argparse.Namespace, change: Callable[..., _T], *values: object) -> _T:
    from qbf_gallery.league import database, solvers

    with database.transaction(args.db, write=True) as db:
        return change(db, solvers.named(db, args.name), *values)


def _set_formats(args: argparse.Namespace) -> None:
    from qbf_gallery.league import solvers

    _change_solver(args, solvers.set_formats, args.formats)
    print(f"{args.name} now plays {', '.join(args.formats)}")


def _replace_token(args: argparse.Namespace) -> None:
    from qbf_gallery.league import solvers

    print(_change_solver(args, solvers.replace_token))


def _new_version(args: argparse.Namespace) -> None:
    from qbf_gallery.league import solvers

    version = _change_solver(args, solvers.declare_version, args.note)
    print(f"{args.name} plays as version {version} from the next match on")


def _rename(args: argparse.Namespace) -> None:
    from qbf_gallery.league import solvers

    _change_solver(args, solvers.rename, args.new_name)
    print(f"{args.name} is now named {args.new_name}")


def _retire(args: argparse.Namespace) -> None:
    from qbf_gallery.league import solvers

    _change_solver(args, solvers.retire, "host")
    print(f"{args.name} is retired, and keeps its past matches; `league restore` brings it back")


def _restore(args: argparse.Namespace) -> None:
    from qbf_gallery.league import solvers

    _change_solver(args, solvers.restore, "host")
    print(f"{args.name} is in the standings again")


def _reassign(args: argparse.Namespace) -> None:
    from qbf_gallery.league import database, solvers

    with database.transaction(args.db, write=True) as db:
        solvers.reassign(db, args.name, args.account)
    print(f"{args.name} now belongs to {args.account}, who can make a token for it on the account page")


def _recover(args: argparse.Namespace) -> None:
    from qbf_gallery.league import accounts, database

    with database.transaction(args.db, write=True) as db:
        served = db.execute("SELECT value FROM secrets WHERE name = 'url'").fetchone()
        if served is None:
            raise InputError(f"{args.db}: start `league serve` first, since the link needs the league's address")
        secret = accounts.start_recovery(db, args.account)
    print(f"{served['value'].rstrip('/')}/recover/{secret}")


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
    from qbf_gallery.league import answers, database, evidence, proving

    if not (args.certificate or args.answers or args.withdraw) or (args.number is not None and not args.certificate):
        raise InputError("give MATCH and CERT, --answers CSV, or --withdraw FORMULA")
    if args.answers:
        with database.transaction(args.db, write=True) as db:
            count = answers.correct(db, args.answers)
        print(f"formulas with an answer in {args.answers}: {count}")
    for name in args.withdraw:
        with database.transaction(args.db, write=True) as db:
            proved = answers.withdraw(db, name)
        effect = f"it stays proved {proved}" if proved else "its matches are not rated until there is evidence"
        print(f"the known answer of {name} is withdrawn; {effect}")
    if args.certificate:
        content, budget = args.certificate.read_bytes(), proving.Budget(args.time_limit)
        answer = evidence.submit(args.db, args.number, content, str(args.certificate), budget)
        print(f"valid: the formula of match {args.number} is {answer}")


def _formula(args: argparse.Namespace) -> None:
    from qbf_gallery.league import evidence

    sys.stdout.buffer.write(evidence.formula_text(args.db, args.number))


def _solve(args: argparse.Namespace) -> None:
    from qbf_gallery.league import wrapper

    wrapper.print_answer(args.solver, args.formula, args.time_limit)
