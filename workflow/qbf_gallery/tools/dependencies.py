"""Find the files that a user's command really runs or reads, by following the paths that its scripts name.

Naming too many files costs runs; naming too few would show one build's results as another's. So doubt includes.
"""

import os
import re
import shutil
import sys
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from qbf_gallery.errors import InputError

MOST_FILES = 20_000
_SCRIPT_BYTES = 4 << 20
_SYSTEM = ("/bin/", "/sbin/", "/usr/bin/", "/usr/sbin/", "/lib", "/usr/lib", "/etc/", "/dev/", "/proc/", "/sys/")
_RUNTIME = re.compile(
    r"(ba|da|z|k)?sh|env|nice|ionice|timeout|time|taskset|numactl|stdbuf|prlimit|"
    r"(python|pypy)[\d.]*|perl|ruby|java|node|apptainer|singularity|podman|docker"
)
_CODE = (".py", ".sh", ".pl", ".rb", ".js", ".jar", ".class", ".so", ".sif")
_COMMENT = re.compile(r"^[ \t]*#(?!!).*$", re.MULTILINE)
_WRITTEN = re.compile(r"""(?:>|\btee(?: -a)? )\s*(?:"[^"\n]*"|'[^'\n]*'|[^\s;&|)])+""")
_DEFAULT = re.compile(r"\$\{\w+:?[-=]((?:\$\{\w+\}|[^}\n])*)\}")
_SETTING = re.compile(rb"^(?:export +)?\w+=", re.MULTILINE)
_VARIABLE = re.compile(r"\$\([\w -]*\)|`[\w -]*`|\$\{[^}\n]*\}|\$\w+|\{\w*\}|%s")
_WORD = re.compile(r"[\w./+*@~-]+")
_QUOTED = re.compile(r'"([^"\n]*)"' + r"|'([^'\n]*)'")
_IMPORT = re.compile(r"^\s*(?:from|import)\s+([\w., ]+)", re.MULTILINE)
_IN_BINARY = re.compile(rb"\0([\w.$+/-]{3,200})(?=\0)")


def is_system(path: Path | str) -> bool:
    return str(path).startswith(_SYSTEM)


def is_runtime(path: Path) -> bool:
    """An interpreter or container runtime: an update of the system's must not discard an edition's runs."""
    return bool(_RUNTIME.fullmatch(path.name))


def dependencies(
    starts: Iterable[Path], inline: Iterable[str], folder: Path, written: set[str], variables: Mapping[str, str]
) -> list[Path]:
    """`starts` are named by the command, `inline` are scripts inside it, and `written` are known to be outputs."""
    found: dict[Path, None] = {}
    pending = [*starts, *(path for text in inline for path in _named_by_script(text, folder, variables))]
    while pending:
        path = Path(os.path.normpath(pending.pop()))
        if path in found or str(path) in written:
            continue
        if path.is_dir():
            pending.extend(p for p in path.iterdir() if _belongs(p) and not (p.is_symlink() and p.is_dir()))
        elif path.is_file():
            found[path] = None
            pending.extend(_named_by(path, variables))
        if len(found) > MOST_FILES:
            raise InputError(f"{path.parent}: a tool may have at most {MOST_FILES:,} files; give it its own folder")
    return sorted(found)


def _belongs(path: Path) -> bool:
    return not path.name.startswith(".") and path.name != "__pycache__" and path.suffix != ".log"


def is_code(path: Path) -> bool:
    return path.is_file() and (os.access(path, os.X_OK) or any(suffix in _CODE for suffix in path.suffixes))


def _named_by(path: Path, variables: Mapping[str, str]) -> Iterator[Path]:
    if is_system(path):
        return
    with path.open("rb") as file:
        head = file.read(_SCRIPT_BYTES)
        if not is_code(path) and not _SETTING.search(head[:10_000]):  # settings may name a program
            return
        if b"\0" not in head:
            for home in {path.parent, path.resolve().parent}:
                yield from _named_by_script(head.decode(errors="replace"), home, variables)
        elif head.startswith(b"\x7fELF"):
            words = {word.decode() for word in _IN_BINARY.findall(head + file.read(16 * _SCRIPT_BYTES))}
            yield from _named_by_binary(words, path.resolve().parent)


def _named_by_binary(words: set[str], home: Path) -> Iterator[Path]:
    """Its own libraries, and the programs that it names by a path."""
    libraries = [word for word in words if ".so" in word and "/" not in word]
    for word in (word for word in words if "/" in word):
        place = home / word.replace("$ORIGIN", ".")
        for path in (place, home / word.lstrip("/")):
            if is_code(path) and not is_runtime(path) and not is_system(path):
                yield path
    folders = [home, home / "lib", home.parent / "lib"]
    folders += [home / word.replace("$ORIGIN", ".") for word in words if word.startswith("$ORIGIN")]
    yield from (f / name for f in folders for name in libraries if not is_system(f) and (f / name).is_file())


def _named_by_script(text: str, home: Path, variables: Mapping[str, str]) -> Iterator[Path]:
    text = re.sub(r"\$\{?(\w+)\}?", lambda match: variables.get(match[1], match[0]), _COMMENT.sub("", text))
    modules = [name.replace(".", "/") for line in _IMPORT.findall(text) for name in re.findall(r"[\w.]+", line)]
    # A variable stands for any text, so "$HERE/bin/$NAME" names all of bin.
    outputs = {target.rpartition("/")[2].strip(">\"' ") for target in _WRITTEN.findall(text)}
    text = _VARIABLE.sub("*", _DEFAULT.sub(r"\1", _WRITTEN.sub(" ", text)))
    words = {*_WORD.findall(text.replace('"', "")), *_WORD.findall(text)}
    words |= {word for pair in _QUOTED.findall(text) for word in pair if 0 < len(word) < 200}
    relative = {word.lstrip("*").lstrip("/") for word in words} - {""}
    folders = [home]
    for folder in folders:  # a folder that the script names may be where it changes to, or on its PATH
        for word in relative:
            for path in _matches(folder, word):
                if path.is_dir():
                    if path not in folders and len(folders) < 50 and (word.strip("./") or folder == home):
                        folders.append(path)
                elif is_code(path) or (path.is_relative_to(home) and _belongs(path) and path.name not in outputs):
                    yield path
        for module in (module.strip("/") for module in modules if module.strip("/")):
            yield from (p for p in (folder / f"{module}.py", folder / module / "__init__.py") if os.path.isfile(p))
    # In Python, only a quoted word can be a command.
    commands = {word for pair in _QUOTED.findall(text) for word in "".join(pair).split()[:1]} if modules else words
    on_path = [
        shutil.which(word, path=variables.get("PATH")) for word in commands if "/" not in word and len(word) < 200
    ]
    executed = [shutil.which(word) for word in re.findall(r"\bexec\s+([\w./+-]+)", text)]
    for name in (*(word for word in words if word.startswith("/")), *filter(None, on_path)):
        outside = not name.startswith((*_SYSTEM, f"{sys.prefix}/bin/")) and "/shims/" not in name
        path = Path(name)
        if outside and os.path.isfile(name) and is_code(path) and not is_runtime(path):
            yield path
    yield from (Path(name) for name in executed if name and not is_runtime(Path(name)))


def _matches(folder: Path, word: str) -> list[Path]:
    if "*" not in word:
        path = Path(os.path.normpath(folder / word))
        return [path] if os.path.exists(path) and not is_system(path) and len(path.parts) > 2 else []
    if not re.search(r"\w", word.partition("*")[0]):
        return []
    return [path for path in folder.glob(re.sub(r"\*+", "*", word)) if is_code(path)]
