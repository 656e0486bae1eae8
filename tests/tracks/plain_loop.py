"""Incremental preprocessing as the paper describes it: every call of every chain is made, and nothing is shared."""

import subprocess


def clause_set(text):
    """None for a formula that is cut or malformed."""
    lines = [line.split() for line in text.splitlines() if line.strip() and line[0] != "c"]
    if not lines or lines[0][:2] != ["p", "cnf"]:
        return None
    clauses, clause = [], set()
    for word in (word for line in lines[1:] if line[0] not in "aed" for word in line):
        if word == "0":
            clauses.append(frozenset(clause))
            clause = set()
        else:
            clause.add(int(word))
    if clause or len(clauses) != int(lines[0][3]):
        return None
    return frozenset(clause for clause in clauses if not any(-literal in clause for literal in clause))


def call(command, text, seconds, folder):
    """The answer, and the formula to go on with."""
    source, target = folder / "in.qdimacs", folder / "out.qdimacs"
    source.write_text(text)
    target.unlink(missing_ok=True)
    try:
        code = subprocess.run([*command, source, target], timeout=seconds, capture_output=True, check=False).returncode
    except subprocess.TimeoutExpired:
        return "", text
    if code in (10, 20):
        return "sat" if code == 10 else "unsat", text
    output = target.read_text() if code == 0 and target.exists() else ""
    clauses = clause_set(output)
    if clauses is None:
        return "", text
    return "sat" if not clauses else "unsat" if frozenset() in clauses else "", output


def chain(commands, order, text, rounds, seconds, folder):
    """Outcome, answer and rounds."""
    before = clause_set(text)
    for number in range(1, rounds + 1):
        for letter in order:
            answer, text = call(commands[letter], text, seconds, folder)
            if answer:
                return "solved", answer, number
        if (after := clause_set(text)) == before:
            return "fixpoint", "", number
        before = after
    return "open", "", rounds
