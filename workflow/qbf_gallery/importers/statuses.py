"""Other people's words for why a run stopped."""

import re

from qbf_gallery.statuses import Verdict

YES = ("1", "true", "yes")
NO = ("0", "false", "no")

_STATUS = re.compile(
    r"(?P<solved>solved|ok|success(ful)?|done|completed?|finished)"
    r"|(?P<timeout>time[ _-]?(out|limit)( exceeded)?|timed[ _-]out|out[ _-]of[ _-]time|t[/.]?o\.?|tle|unkillable|inf)"
    r"|(?P<memout>mem(ory)?[ _-]?(out|limit)( exceeded)?|out[ _-]of[ _-](java |native )?memory|m[/.]?o\.?|oom|mle"
    r"|[\w:.]*outofmemory(error|exception)?)"
    r"|(?P<error>([a-z]+[ _-]){0,2}err(or)?|crash(ed)?|fail(ed|ure)?|abort(ed)?|killed( by signal \d+)?"
    r"|segfault|segmentation fault|exception|assertion|sig(segv|abrt|kill|bus|fpe|ill))"
    r"|(?P<unknown>unknown|unsolved|gave up|indet(erminate)?|other|starexec-unknown)"
    r"|(?P<skipped>skip(ped)?|not[ _]applicable|not run)"
)
_CHECKED = {
    Verdict.CONFIRMED: re.compile(r"(?P<answer>sat|unsat)[ _-](verified|correct|certified)"),
    Verdict.WRONG: re.compile(r"((un)?sat[ _-])?(incorrect|wrong)|(incorrect|wrong)[ _-]?((un)?sat|answer|result)"),
}


def parse_checked(word: str) -> tuple[str, str]:
    """The verdict and the answer in a word such as "SAT-VERIFIED", or two empty strings.

    "SAT-INCORRECT" may mean a bad model of a satisfiable formula. So it gives no answer, from which the opposite one
    would be concluded.
    """
    for verdict, pattern in _CHECKED.items():
        if match := pattern.fullmatch(word.lower()):
            return verdict, match.groupdict().get("answer", "")
    return "", ""


def parse_status(word: str) -> str:
    """Our status for a word such as "TO" or "ERROR (30)", or "" if it names none."""
    match = _STATUS.fullmatch(word.partition("(")[0].strip().lower())
    return str(match.lastgroup) if match else ""
