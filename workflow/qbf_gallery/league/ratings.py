"""Places and ratings. They follow from the recorded answers and the evidence alone, so they can be derived again."""

import itertools
from sqlite3 import Connection, Row

from openskill.models import PlackettLuce

# A solver that always says "unsat" at once wins most matches on a mostly false pool, and one last place for each
# wrong answer does not outweigh that. So a wrong answer also discredits this many of its matches on either side.
DISCREDITED = 20

_ORDER = {"correct": 0, "none": 1, "wrong": 2}
_model = PlackettLuce()


def update(db: Connection, from_scratch: bool = False) -> None:
    """Bring everything that is derived up to date, replaying the ratings from the first match that changed."""
    changed = _judge_matches(db, from_scratch) + _demote(db)
    if changed:
        _replay(db, min(changed))
        db.execute(
            """UPDATE solvers SET (matches, wins, wrong) = (
                   SELECT count(outcome), count(*) FILTER (WHERE place = 1 AND outcome = 'correct'),
                          count(*) FILTER (WHERE outcome = 'wrong')
                   FROM entries WHERE solver = solvers.id),
               rating = coalesce((SELECT rating FROM entries WHERE solver = solvers.id AND outcome IS NOT NULL
                                  ORDER BY match DESC LIMIT 1), 0)"""
        )


def _judge_matches(db: Connection, from_scratch: bool) -> list[int]:
    changed = []
    for match in db.execute(
        """SELECT id, rules, answer, evidence, known, proved, proof, kind,
              rules = 'original' AND EXISTS (SELECT 1 FROM entries WHERE match = id AND model = 'valid') AS modelled
           FROM matches JOIN formulas ON formula = sha256 WHERE state = 'finished'"""
    ).fetchall():
        answer, evidence = _truth(match)
        if from_scratch or (answer, evidence) != (match["answer"], match["evidence"]):
            db.execute("UPDATE matches SET answer = ?, evidence = ? WHERE id = ?", (answer, evidence, match["id"]))
        if answer and (from_scratch or answer != match["answer"]):
            _place(db, match, answer)
            changed.append(match["id"])
    return changed


def _truth(match: Row) -> tuple[str | None, str | None]:
    if match["rules"] == "original":
        return ("sat", "model") if match["modelled"] else ("unsat", "no model")
    if match["proved"]:
        return match["proved"], match["proof"]
    return match["known"], match["known"] and "known answer"


def _outcome(entry: Row, kind: str, truth: str) -> str:
    if entry["answer"] is None:
        return "none"
    if entry["answer"] != truth or entry["model"] == "invalid":
        return "wrong"
    return "none" if kind == "sat" and truth == "sat" and entry["model"] is None else "correct"


def _place(db: Connection, match: Row, truth: str) -> None:
    entries = db.execute("SELECT * FROM entries WHERE match = ?", (match["id"],)).fetchall()
    judged = [(_outcome(entry, match["kind"], truth), entry) for entry in entries]
    judged.sort(key=lambda pair: (_ORDER[pair[0]], pair[1]["seconds"] if pair[0] == "correct" else 0, pair[1]["lot"]))
    db.executemany(
        "UPDATE entries SET outcome = ?, place = ? WHERE match = ? AND solver = ?",
        [(outcome, place, match["id"], entry["solver"]) for place, (outcome, entry) in enumerate(judged, 1)],
    )


def _demote(db: Connection) -> list[int]:
    """Mark the entries that lie near a wrong answer of their solver, and return the matches where that is news."""
    changed = db.execute(
        f"""SELECT now, match, solver FROM (
                SELECT match, solver, demoted, rules = 'evidence' AND sum(outcome = 'wrong') OVER nearby > 0 AS now
                FROM entries JOIN matches ON match = id WHERE outcome IS NOT NULL
                WINDOW nearby AS (PARTITION BY solver ORDER BY match
                                  ROWS BETWEEN {DISCREDITED} PRECEDING AND {DISCREDITED} FOLLOWING))
            WHERE demoted IS NOT now"""
    ).fetchall()
    db.executemany("UPDATE entries SET demoted = ? WHERE match = ? AND solver = ?", changed)
    return [entry["match"] for entry in changed]


def _replay(db: Connection, first: int) -> None:
    ratings = {
        row["solver"]: _model.rating(row["mu"], row["sigma"])
        for row in db.execute(
            "SELECT solver, max(match), mu, sigma FROM entries WHERE match < ? AND outcome IS NOT NULL GROUP BY solver",
            (first,),
        )
    }
    entries = db.execute(
        "SELECT match, solver FROM entries WHERE match >= ? AND outcome IS NOT NULL ORDER BY match, demoted, place",
        (first,),
    ).fetchall()
    for match, group in itertools.groupby(entries, lambda entry: entry["match"]):
        solvers = [entry["solver"] for entry in group]
        teams = [[ratings.get(solver) or _model.rating()] for solver in solvers]
        for solver, (rating,) in zip(solvers, _model.rate(teams) if len(teams) > 1 else teams, strict=True):
            ratings[solver] = rating
            db.execute(
                "UPDATE entries SET mu = ?, sigma = ?, rating = ? WHERE match = ? AND solver = ?",
                (rating.mu, rating.sigma, rating.ordinal(), match, solver),
            )
