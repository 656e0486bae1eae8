"""List the tools, and check one before it is entered."""

import functools
from collections.abc import Iterator, Mapping
from pathlib import Path

from qbf_gallery.admission.proofs import try_proofs
from qbf_gallery.admission.trial import samples_for, try_out
from qbf_gallery.edition.submissions import build_submissions
from qbf_gallery.errors import GalleryError, InputError
from qbf_gallery.execute.single import single_runs
from qbf_gallery.terminal import table_text
from qbf_gallery.tools import environments
from qbf_gallery.tools.model import Tool
from qbf_gallery.tools.resolving import Resolver

_SECONDS = 10
_FAILED = "FAILED"


def listing(tools: Mapping[str, Tool], folder: Path) -> str:
    resolver = Resolver(tools, folder)

    def state(name: str) -> str:
        if tools[name].withdrawn:
            return "withdrawn"
        if (built := resolver.built_folder(tools[name])) and not built.exists():
            return "its build failed" if built.with_suffix(".failed").exists() else "built on first use"
        try:
            files = [Path(leaf.environment) for leaf in resolver.program(name).leaves() if leaf.environment]
        except InputError:
            sources = [tools[stage.tool].source for stage in tools[name].stages if not tools[stage.tool].environment]
            return f"missing: {tools[name].source or ', '.join(sources)}".removesuffix(": ")
        return "ready" if all(map(environments.is_built, files)) else "built on first use"

    def formats(tool: Tool) -> str:
        return ", ".join(tools[tool.stages[0].tool].formats if tool.stages else tool.formats)

    rows = [
        [name, tool.role, formats(tool), "" if tool.tried else "untried", state(name)] for name, tool in tools.items()
    ]
    return table_text(["tool", "role", "formats", "call", "state"], rows, left=range(5))


def check_all(resolver: Resolver, names: list[str]) -> Iterator[str]:
    """A table with a row for each tool. It ends in an error if any is at fault."""
    rows = [[name, ", ".join(resolver.tools[name].authors()), *_checked(resolver, name)] for name in names]
    yield table_text(["tool", "author", "result", "finding"], rows, left=range(4))
    if failed := [row[0] for row in rows if row[2] == _FAILED]:
        advice = f"`qbf-gallery tools check {failed[0]}` shows every try"
        raise GalleryError(f"{len(failed)} of {len(rows)} tools failed: {', '.join(failed)}. {advice}")
    yield "No tool failed."


def _checked(resolver: Resolver, name: str) -> tuple[str, str]:
    """The result, and the first fault or what else there is to say."""
    tool, lines = resolver.tools[name], []
    if tool.withdrawn:
        return "withdrawn", tool.withdrawn
    try:
        if tool.role == "certifier":
            build_submissions(resolver, [name], again=True)
            resolver.program(name)
            return "found", "a certifier is tried in its track"
        for line in check(resolver, name):
            lines.append(line)
    except GalleryError as error:
        faults = [line.removeprefix("FAIL").partition("  $ ")[0].strip() for line in lines if line.startswith("FAIL")]
        return _FAILED, faults[0] if faults else str(error).splitlines()[0].removeprefix(f"tool {name}: ")
    lacking = [line for line in lines if " ran without a " in line]
    return "passed", "; ".join([f"{sum(line.startswith('ok') for line in lines)} tries", *lacking])


def check(resolver: Resolver, name: str) -> Iterator[str]:
    """The lines to print. It ends in an error if the tool is at fault."""
    tools = resolver.tools
    build_submissions(resolver, [name], again=True)
    program = resolver.program(name)
    if program.kind == "certifier":
        raise InputError(f"{name} is a certifier; try it in a certification track")
    environments.build(Path(leaf.environment) for leaf in program.leaves() if leaf.environment)
    faults = proof_faults = 0
    with single_runs() as executor:
        for sample, result, fault in try_out(executor, program, samples_for(program), _SECONDS):
            log = result.log.decode(errors="replace").splitlines()
            command = " ".join(line for line in log if line.startswith("$ "))
            said = fault or result.answer or result.status
            yield f"{'FAIL' if fault else 'ok  '}  {f'{sample.format}, {sample.name}: {said}':<40}  {command}"
            if fault:
                faults += 1
                yield from (f"        {line}" for line in (f"formula: {sample.text}", *log[1:][-10:]))
        for passed, line in try_proofs(executor, tools[name], functools.partial(resolver.program, name), _SECONDS):
            proof_faults += not passed
            yield f"{'ok  ' if passed else 'FAIL'}  {line}"
        for leaf in program.leaves():
            yield from (f"part of the tool: {file}" for file in executor.sandboxes.files_of(leaf))
            for what, reason in executor.sandboxes.lacking.get(leaf.identity, {}).items():
                yield f"{leaf.name} ran without a {what}: {reason}"
    if faults:
        raise GalleryError(f"{name} failed on {faults} of {len(samples_for(program))} formulas")
    if proof_faults:
        raise GalleryError(f"{name} answers rightly, but its proofs failed {proof_faults} of their trials")
    yield f"{name} passed."
