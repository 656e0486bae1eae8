import subprocess


def solve(executable, data, path):
    """A real solver's answer on a formula, which is saved as `path`."""
    path.write_bytes(data)
    return {10: "sat", 20: "unsat"}[subprocess.run([executable, path], capture_output=True).returncode]


def lines(data):
    """The header, the prefix lines as (letter, numbers) and the clauses of a (D)QDIMACS text."""
    header, *rest = (line.split() for line in data.decode().splitlines() if not line.startswith("c"))
    prefix = [(words[0], list(map(int, words[1:-1]))) for words in rest if words[0].isalpha()]
    return " ".join(header), prefix, [list(map(int, words[:-1])) for words in rest[len(prefix) :]]
