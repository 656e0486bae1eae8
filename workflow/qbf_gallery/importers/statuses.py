"""Other people's words for why a run stopped."""

import re

_STATUS = re.compile(
    r"(?P<solved>solved|ok|success(ful)?|done|completed?|finished)"
    r"|(?P<timeout>time[ _-]?(out|limit)( exceeded)?|timed[ _-]out|out[ _-]of[ _-]time|t[/.]?o\.?|tle)"
    r"|(?P<memout>mem(ory)?[ _-]?(out|limit)( exceeded)?|out[ _-]of[ _-](java |native )?memory|m[/.]?o\.?|oom|mle)"
    r"|(?P<error>err(or)?|crash(ed)?|fail(ed|ure)?|abort(ed)?|killed( by signal \d+)?|segfault|segmentation fault"
    r"|exception|assertion)"
    r"|(?P<unknown>unknown|unsolved|gave up|indeterminate|other|starexec-unknown)"
    r"|(?P<skipped>skip(ped)?|not[ _]applicable|not run)"
)


def parse_status(word: str) -> str:
    """Our status for a word such as "TO" or "ERROR (30)", or "" if it names none."""
    match = _STATUS.fullmatch(word.partition("(")[0].strip().lower())
    return str(match.lastgroup) if match else ""
