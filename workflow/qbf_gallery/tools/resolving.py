"""From a tool's description to a program: find its executable, and the build that it is now."""

import dataclasses
import os
import re
import shutil
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from qbf_gallery.errors import InputError
from qbf_gallery.files import fingerprint
from qbf_gallery.locations import ENVS, cache_folder
from qbf_gallery.tools import environments, grids, recipes
from qbf_gallery.tools.builds import Builds
from qbf_gallery.tools.contents import Contents
from qbf_gallery.tools.model import Tool
from qbf_gallery.tools.places import is_system, is_within
from qbf_gallery.tools.programs import Build, Program, stages_identity

_RUNTIME = re.compile(
    r"(ba|da|z|k)?sh|env|nice|ionice|timeout|time|taskset|numactl|stdbuf|prlimit|"
    r"(python|pypy)[\d.]*|perl|ruby|java|node|apptainer|singularity|podman|docker"
)
BUILT = ".built"
"""The folder beside the edition file in which submitted archives are unpacked and built."""
# Conda's compilers are found through variables such as CC, which these scripts set.
_ACTIVATED = 'for file in "$CONDA_PREFIX"/etc/conda/activate.d/*.sh; do [ -e "$file" ] && . "$file"; done; exec "$@"'
_KEYS = ("~/.ssh", "~/.gnupg", "~/.netrc", "~/.aws", "~/.git-credentials")


def is_runtime(path: Path | str) -> bool:
    """Whether it is an interpreter or a launcher, which starts the program that its arguments name."""
    return bool(_RUNTIME.fullmatch(os.path.basename(path)))


class Resolver:
    def __init__(
        self,
        tools: Mapping[str, Tool],
        folder: Path,
        store: Path | None = None,
        hidden: Sequence[Path] = (),
        sandbox: bool = True,
    ) -> None:
        """Paths are relative to `folder`. `hidden` paths belong to no tool, and a sandbox keeps runs from them.

        Without a `store`, an identity covers only the files that the command names, so it is no key for a user's runs.
        """
        self.tools = tools
        self._folder = Path(os.path.abspath(folder))
        self._store = store.absolute() if store else None
        self._builds = Builds(store) if store else None
        self._contents = self._builds.contents if self._builds else Contents()
        always = (self._folder / "results", cache_folder() / "downloads")
        self._hidden = [*map(os.path.abspath, (*hidden, *always)), *map(os.path.expanduser, _KEYS)]
        self._hidden += [str(self.archive(tool)) for tool in tools.values() if tool.archive]
        self._sandbox = sandbox
        self._since = time.time()
        self._homes = {name: self._home(tool) for name, tool in tools.items()}

    def program(self, name: str, key: str = "command") -> Program:
        """`key` chooses among the tool's commands: command, trace, certificate or partial."""
        tool = self.tools[name]
        if entries := grids.entries_of(name, tool):
            raise InputError(f"tool {name} has a grid; name one of its entries, such as '{entries[0].name}'")
        if tool.stages and key == "command":
            return self._stages(name, tool)
        first, *rest = getattr(tool, key)
        environment, base = self.environment(name), self._base(name)
        executable, own = self._executable(name, tool.path or first, environment, base)
        # An interpreter's script comes before the options that are meant for the script.
        lead = 1 if is_runtime(executable) and rest else 0
        arguments = [self._argument(word, base) for word in (*rest[:lead], *tool.args, *rest[lead:])]
        paths = [path for _, path in arguments if path]
        named = [executable, *paths] if own else paths
        # An update of the system's interpreter must not discard an edition's runs.
        files = [path for path in named if path.is_file() and not (is_runtime(path) and is_system(str(path)))]
        hashes = {str(path): self._contents.at(os.path.realpath(path)).content for path in files}
        argv = [str(executable), *(word + str(path or "") for word, path in arguments)]
        program = Program(
            name=name,
            identity="",
            kind=tool.role,
            formats=list(tool.formats),
            argv=argv,
            variables={**_search_paths(environment), **tool.variables},
            exit_codes=tool.exit_codes.model_dump(exclude_none=True),
            lines=tool.lines.model_dump() if tool.lines else {},
            files=hashes,
            environment=str(environment or ""),
            sees_time_limit=any("{time}" in word for word in argv),
            statistics=tool.statistics,
            accepts=_accepts(tool),
            sandbox=self._sandbox and tool.sandbox,
        )
        by_name = sorted((os.path.basename(path), digest) for path, digest in hashes.items())
        identity = listed_identity(program, tool.variables, by_name, [hashes[str(path)] for path in files])
        program = dataclasses.replace(program, identity=identity)
        from_recipe = environment and environment.parent == ENVS and not named and not tool.files
        if from_recipe and not any("/" in word for word in (*argv[1:], *tool.variables.values())):
            return program
        program = dataclasses.replace(program, build=self._build(tool, key, program, named))
        return self._builds.identified(program) if self._builds else program

    def environment(self, name: str) -> Path | None:
        written = self.tools[name].environment
        if written and not (self._folder / written).is_file():
            raise InputError(f"tools.{name}.environment: there is no file {self._folder / written}")
        return self._folder / written if written else None

    def archive(self, tool: Tool) -> Path:
        return Path(os.path.abspath(self._folder / os.path.expanduser(tool.archive or "")))

    def built_folder(self, tool: Tool) -> Path | None:
        """Where a submitted archive is once it is built. Another archive, command or recipe leads to another folder."""
        environment = self._folder / tool.environment if tool.environment else None
        if not tool.archive or not self.archive(tool).is_file() or (environment and not environment.is_file()):
            return None
        content = self._contents.at(os.path.realpath(self.archive(tool))).content
        recipe = recipes.build_hash(environment) if environment else ""
        # The command's first folder decides whether a folder that wraps the archive's files is kept.
        folders = sorted(
            {Path(word).parts[0] for word in (tool.path or "", *tool.command) if len(Path(word).parts) > 1}
        )
        return self._folder / BUILT / fingerprint(content, tool.build, recipe, tool.variables, folders)

    def build_program(self, name: str) -> Program:
        """The shell that runs the tool's `build`. Its sandbox shows only the system and the conda environment."""
        tool, environment = self.tools[name], self.environment(name)
        variables = {**_search_paths(environment), **tool.variables}
        argv = ["/bin/sh", "-ec", tool.build]
        if environment:
            argv = ["/bin/bash", "-c", _ACTIVATED, "bash", *argv]
        sandbox = self._sandbox and tool.sandbox
        identity = fingerprint("build", name)
        return Program(
            name, identity, "build", [], argv, variables, environment=str(environment or ""), sandbox=sandbox
        )

    def _base(self, name: str) -> Path:
        """The folder at which the paths in the tool's commands start."""
        tool = self.tools[name]
        if not tool.archive:
            return self._folder
        built = self.built_folder(tool)
        if built is None:
            raise InputError(f"tools.{name}.archive: there is no file {self.archive(tool)}")
        if built.is_dir():
            return built
        failure = built.with_suffix(".failed")
        cause = failure.read_text() if failure.exists() else "it is not built yet"
        raise InputError(f"tool {name}: {cause}\n`qbf-gallery tools check {name}` tries to build it.")

    def _build(self, tool: Tool, use: str, program: Program, in_command: list[Path]) -> Build:
        base = self._base(program.name)
        extra = [os.path.abspath(base / os.path.expanduser(file)) for file in tool.files]
        for path in extra:
            if not os.path.exists(path):
                raise InputError(f"tools.{program.name}.files: there is no {path}")
        # A path such as ../solvers/a moves with the edition, if the folder above them both moves.
        written = [tool.path or "", *tool.command, *tool.args, *tool.files]
        above = [str(self._folder / os.path.normpath(word)) for word in written if word.startswith("../")]
        anchor = os.path.commonpath([self._folder, *map(os.path.normpath, above)])

        def portable(word: str) -> str:
            return word.replace(f"{anchor}/", "")

        # Two tools in different places are never one, since they may differ in a file that no run has opened yet.
        executable = program.argv[0]
        located = Path(executable) in in_command and not is_system(executable)
        key = fingerprint(
            program.kind,
            portable(executable) if located else os.path.basename(executable),
            [portable(word) for word in program.argv[1:]],
            [portable(path) for path in extra],
            [digest for path, digest in program.files.items() if is_system(path)],
            _recipe_hash(program),
            tool.variables,
            program.exit_codes,
            program.lines,
        )
        named = [*(str(path) for path in in_command if path.is_file()), *extra]
        folders = [str(path) for path in in_command if path.is_dir() and not self._folder.is_relative_to(path)]
        own = [str(self._folder), self._homes[program.name] or str(self._folder), *named, *folders]
        homes = {*self._homes.values(), *(str(path) for path in self._folder.glob(f"{BUILT}/*") if path.is_dir())}
        rivals = {home for home in homes if home and not any(is_within(path, home) for path in own)}
        if (home := self._homes[program.name]) and not is_within(str(self._folder), home):
            rivals = {rival for rival in rivals if not is_within(rival, home)}
        rivals = {rival for rival in rivals if not any(is_within(rival, folder) for folder in folders)}
        store = str(self._store or "")
        return Build(key, os.path.realpath(anchor), named, self._since, store, self._hidden, sorted(rivals), use)

    def _home(self, tool: Tool) -> str:
        """The folder of the first file that the command names by a path, apart from interpreters."""
        if tool.archive:
            return str(self.built_folder(tool) or "")
        words = [tool.path, *tool.command[1:]] if tool.path else tool.command
        for _, path in (self._argument(word, self._folder) for word in words):
            if path and path.is_file() and not is_runtime(path):
                # A folder on PATH, or that of a virtual environment's scripts, is shared by all.
                shared = str(path.parent) in os.get_exec_path() or (path.parent.parent / "pyvenv.cfg").exists()
                return "" if shared else str(path.parent)
        return ""

    def _stages(self, name: str, tool: Tool) -> Program:
        """Stages without a share divide what the others leave."""
        parts = [self.program(stage.tool) for stage in tool.stages]
        statistics = {column: pattern for part in parts for column, pattern in part.statistics.items()}
        statistics |= tool.statistics
        parts = [dataclasses.replace(p, statistics=statistics, sandbox=p.sandbox and tool.sandbox) for p in parts]
        given = [stage.share for stage in tool.stages if stage.share]
        rest = (1 - sum(given)) / max(len(parts) - len(given), 1)
        shares = [stage.share or rest for stage in tool.stages]
        formats = [given for given in parts[0].formats if all(part.format_for(given) for part in parts)]
        return Program(
            name,
            stages_identity(parts, shares),
            "stages",
            formats,
            sees_time_limit=True,
            parts=parts,
            settings={"shares": shares},
            statistics=statistics,
            accepts=_accepts(tool),
        )

    def _executable(self, name: str, word: str, environment: Path | None, base: Path) -> tuple[Path, bool]:
        """Its path, and whether it is the user's own rather than the environment's."""
        if base != self._folder and "/" not in word and not is_runtime(word):
            word = f"./{word}"  # A program of that name on PATH is not the submitted one.
        if environment and "/" not in word:
            return environments.prefix(environment) / "bin" / word, False
        beside = base / os.path.expanduser(word)
        found = str(beside) if "/" in word else shutil.which(word) or str(beside)
        tool = self.tools[name]
        if not os.path.isfile(found):
            place = f"there is no file {os.path.normpath(beside)}" if "/" in word else f"'{word}' is not on PATH"
            advice = f" Get it from {tool.source}, and put it on PATH or write `tools: {{{name}: {{path: FILE}}}}`."
            raise InputError(f"tool {name}: {place}.{advice if tool.source else ''}")
        if not os.access(found, os.X_OK):
            raise InputError(f"tool {name}: {found} is not executable; try `chmod +x` on it")
        return Path(os.path.abspath(found)), True

    def _argument(self, word: str, base: Path) -> tuple[str, Path | None]:
        """Split off a path to something beside the edition, since the tool starts in another folder."""
        option, equals, value = word.rpartition("=") if word.startswith("-") else ("", "", word)
        path = base / os.path.expanduser(value)
        named = os.path.isfile(path) or (value.startswith(("./", "../")) and os.path.exists(path))
        return (option + equals, Path(os.path.abspath(path))) if value and named else (word, None)


def listed_identity(
    program: Program, variables: Mapping[str, str], files: Sequence[Sequence[str]], started: Sequence[str]
) -> str:
    """The identity of a command and a fixed list of files. Catalogue tools have it, and so had all tools in format 1.

    `files` gives the name and hash of each, and `started` the hashes of those that the command names.
    """
    words = []
    for word in program.argv[1:]:
        option, equals, value = word.rpartition("=") if word.startswith("-") else ("", "", word)
        is_path = os.path.isabs(value) and os.path.exists(value)
        words.append(option + equals + os.path.basename(value) if is_path else word)
    executable = os.path.basename(program.argv[0])
    recipe = _recipe_hash(program)
    return fingerprint(
        program.kind, executable, words, files, started, recipe, variables, program.exit_codes, program.lines
    )


def _accepts(tool: Tool) -> dict[str, Any] | None:
    return tool.accepts.model_dump(exclude_defaults=True) if tool.accepts else None


def _recipe_hash(program: Program) -> str:
    return recipes.build_hash(Path(program.environment)) if program.environment else ""


def _search_paths(environment: Path | None) -> dict[str, str]:
    variables = {name: os.environ[name] for name in ("PATH", "LD_LIBRARY_PATH") if name in os.environ}
    if environment:
        prefix = environments.prefix(environment)
        variables = {"PATH": f"{prefix / 'bin'}:/usr/local/bin:/usr/bin:/bin", "CONDA_PREFIX": str(prefix)}
    return variables
