"""From a tool's description to a program: find its executable, and work out its identity."""

import dataclasses
import functools
import os
import shutil
from collections.abc import Mapping
from pathlib import Path

from qbf_gallery.errors import InputError
from qbf_gallery.files import file_hash, fingerprint
from qbf_gallery.tools import environments, recipes
from qbf_gallery.tools.dependencies import dependencies, is_code, is_runtime, is_system
from qbf_gallery.tools.model import Tool
from qbf_gallery.tools.programs import Program


class Resolver:
    def __init__(self, tools: Mapping[str, Tool], folder: Path, written: set[str] | None = None) -> None:
        """Paths are relative to `folder`. The files in `written` are tools' outputs, and no part of any identity."""
        self._tools = tools
        self._folder = folder
        self._written = written or set()
        self._hash = functools.cache(file_hash)

    def program(self, name: str, key: str = "command") -> Program:
        """`key` chooses among the tool's commands: command, trace, certificate or partial."""
        tool = self._tools[name]
        if tool.stages:
            return self._stages(name, tool)
        first, *rest = getattr(tool, key)
        environment = self._folder / tool.environment if tool.environment else None
        if environment and not environment.is_file():
            raise InputError(f"tools.{name}.environment: there is no file {environment}")
        executable, own = self._executable(name, tool.path or first, environment)
        extra = [self._folder / file for file in tool.files]
        for path in (path for path in extra if not path.exists()):
            raise InputError(f"tools.{name}.files: there is no {path}")
        # An interpreter's script comes before the options that are meant for the script.
        lead = 1 if is_runtime(executable) and rest else 0
        arguments = [self._argument(word) for word in (*rest[:lead], *tool.args, *rest[lead:])]
        starts = [executable] if own and not is_runtime(executable) else []
        starts += [path for _, path in arguments if path and path.is_file()]
        values = (part for name, value in tool.variables.items() if name != "PATH" for part in value.split(":"))
        places = [Path(value) for value in values if os.path.isabs(value) and not is_system(value)]
        starts += [path for path in places if is_code(path)]
        modules = [Path(value) for value in tool.variables.get("PYTHONPATH", "").split(":") if Path(value) in places]
        named = [path for _, path in arguments if path and path.is_dir() and not self._folder.is_relative_to(path)]
        starts += [path for folder in named for path in sorted(folder.rglob("*")) if is_code(path)]
        starts += [
            path
            for folder in modules
            for path in sorted(folder.glob("[!.]*.py")) + sorted(folder.glob("[!.]*/**/*.py"))
        ]
        if is_runtime(executable):  # as in `timeout 10 solver`
            launched = (shutil.which(word) for word, path in arguments if not path and "/" not in word)
            starts += [Path(file) for file in launched if file and not is_runtime(Path(file))]
        inline = [word for word, path in arguments if not path and " " in word]
        found = dependencies([*starts, *extra], inline, self._folder, self._written, tool.variables)
        files = {str(path): self._hash(path) for path in found}
        lines = tool.lines.model_dump() if tool.lines else {}
        argv = [str(executable), *(word + str(path or "") for word, path in arguments)]
        identity = fingerprint(
            tool.role,
            executable.name,
            [word + (path.name if path else "") for word, path in arguments],
            sorted((Path(path).name, digest) for path, digest in files.items()),
            [files.get(str(path)) for path in starts],
            recipes.build_hash(environment) if environment else "",
            tool.variables,
            tool.exit_codes.model_dump(exclude_none=True),
            lines,
        )
        return Program(
            name=name,
            identity=identity,
            kind=tool.role,
            formats=list(tool.formats),
            argv=argv,
            variables={**_search_paths(environment), **tool.variables},
            exit_codes=tool.exit_codes.model_dump(exclude_none=True),
            lines=lines,
            files=files,
            environment=str(environment or ""),
            sees_time_limit=any("{time}" in word for word in argv),
            statistics=tool.statistics,
        )

    def _stages(self, name: str, tool: Tool) -> Program:
        """Stages without a share divide what the others leave."""
        parts = [self.program(stage.tool) for stage in tool.stages]
        statistics = {column: pattern for part in (*parts, tool) for column, pattern in part.statistics.items()}
        parts = [dataclasses.replace(part, statistics=statistics) for part in parts]
        given = [stage.share for stage in tool.stages if stage.share]
        rest = (1 - sum(given)) / max(len(parts) - len(given), 1)
        shares = [stage.share or rest for stage in tool.stages]
        identity = fingerprint("stages", [(part.identity, part.formats) for part in parts], shares)
        formats = [given for given in parts[0].formats if all(part.format_for(given) for part in parts)]
        return Program(
            name,
            identity,
            "stages",
            formats,
            sees_time_limit=True,
            parts=parts,
            settings={"shares": shares},
            statistics=statistics,
        )

    def _executable(self, name: str, word: str, environment: Path | None) -> tuple[Path, bool]:
        """Its path, and whether it is the user's own rather than the environment's."""
        if environment and "/" not in word:
            return environments.prefix(environment) / "bin" / word, False
        beside = self._folder / os.path.expanduser(word)
        found = str(beside) if "/" in word else shutil.which(word) or str(beside)
        tool = self._tools[name]
        if not os.path.isfile(found):
            place = f"there is no file {os.path.normpath(beside)}" if "/" in word else f"'{word}' is not on PATH"
            advice = f" Get it from {tool.source}, and put it on PATH or write `tools: {{{name}: {{path: FILE}}}}`."
            raise InputError(f"tool {name}: {place}.{advice if tool.source else ''}")
        if not os.access(found, os.X_OK):
            raise InputError(f"tool {name}: {found} is not executable; try `chmod +x` on it")
        return Path(os.path.abspath(found)), True

    def _argument(self, word: str) -> tuple[str, Path | None]:
        """Split off a path to something beside the edition, since the tool starts in another folder."""
        option, equals, value = word.rpartition("=") if word.startswith("-") else ("", "", word)
        path = self._folder / os.path.expanduser(value)
        named = os.path.isfile(path) or (value.startswith(("./", "../")) and os.path.exists(path))
        return (option + equals, Path(os.path.abspath(path))) if value and named else (word, None)


def _search_paths(environment: Path | None) -> dict[str, str]:
    variables = {name: os.environ[name] for name in ("PATH", "LD_LIBRARY_PATH") if name in os.environ}
    if environment:
        prefix = environments.prefix(environment)
        variables = {"PATH": f"{prefix / 'bin'}:/usr/local/bin:/usr/bin:/bin", "CONDA_PREFIX": str(prefix)}
    return variables
