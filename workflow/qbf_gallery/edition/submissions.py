"""Unpack a submitted archive, and build it once: in the sandbox, and in the tool's conda environment."""

import os
import shutil
import stat
import sys
import tarfile
import tempfile
import time
import zipfile
from collections.abc import Iterable
from pathlib import Path

from xopen import xopen

from qbf_gallery import tarballs
from qbf_gallery.errors import InputError
from qbf_gallery.files import write_bytes
from qbf_gallery.tools import environments
from qbf_gallery.tools.model import Tool
from qbf_gallery.tools.places import SCRATCH_PREFIX
from qbf_gallery.tools.programs import Program
from qbf_gallery.tools.resolving import Resolver

MOST_SECONDS = 3600
MOST_MIB = 10240
_SHOWN_LINES = 15


def build_submissions(resolver: Resolver, names: Iterable[str], again: bool = False) -> None:
    """Build those of these tools and their stages that come as archives, and are not built yet.

    A failure is noted beside the tool's folder, where `resolver.program` finds it. Only `again` tries such a tool anew.
    """
    tools, wanted = resolver.tools, list(names)
    stages = [stage.tool for name in wanted for stage in tools[name].stages]
    for name in dict.fromkeys([*wanted, *stages]):
        folder = resolver.built_folder(tools[name])
        if folder is None or folder.exists() or (folder.with_suffix(".failed").exists() and not again):
            continue
        print(f"Building {name} from {tools[name].archive}", file=sys.stderr, flush=True)
        if environment := resolver.environment(name):
            environments.build([environment])
        try:
            _build(resolver, name, folder)
        except InputError as error:
            write_bytes(folder.with_suffix(".failed"), str(error).encode(errors="replace"))
        else:
            folder.with_suffix(".failed").unlink(missing_ok=True)


def _build(resolver: Resolver, name: str, folder: Path) -> None:
    tool = resolver.tools[name]
    folder.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".partial-") as temporary:
        unpacked = Path(temporary, "unpacked")
        _unpack(resolver.archive(tool), unpacked)
        top = _top(unpacked, tool)
        if tool.build:
            built = Path(temporary, "built")
            _run(resolver.build_program(name), top, built, folder.with_suffix(".log"))
            top = built
        try:
            top.rename(folder)
        except OSError:
            if not folder.exists():  # Otherwise another process has built it meanwhile.
                raise


def _run(program: Program, source: Path, built: Path, log: Path) -> None:
    """A sandbox keeps only what is written to the scratch folder, so the build happens there."""
    from qbf_gallery.execute import machine
    from qbf_gallery.execute.sandbox.sandboxes import MeasureAgain, Sandboxes
    from qbf_gallery.execute.supervision import Supervisor

    request = (program.argv, program.variables, MOST_SECONDS, machine.memory_mib(), MOST_MIB)
    with Supervisor() as supervisor:
        sandboxes = Sandboxes(supervisor)
        while True:
            supervisor.clear()
            shutil.copytree(source, supervisor.folder, symlinks=True, dirs_exist_ok=True)
            try:
                measured = sandboxes.run(program, lambda own: own.run(*request))
            except MeasureAgain:
                continue
            break
        if reason := sandboxes.lacking.get(program.identity, {}).get("sandbox"):
            print(f"{program.name} was built without a sandbox: {reason}", file=sys.stderr)
        output = measured.stdout + measured.stderr
        write_bytes(log, output)
        if measured.stopped or measured.exit_code:
            how = f"was stopped ({measured.stopped})" if measured.stopped else f"exited with {measured.exit_code}"
            shown = "".join(f"\n    {line}" for line in output.decode(errors="replace").splitlines()[-_SHOWN_LINES:])
            raise InputError(f"its build {how}; the output is in {log}{shown}")
        shutil.copytree(supervisor.folder, built, symlinks=True, ignore=_neither_file_nor_link)
    _mend_links(built)


def _neither_file_nor_link(folder: str, names: list[str]) -> list[str]:
    modes = {name: os.lstat(os.path.join(folder, name)).st_mode for name in names}
    return [name for name, mode in modes.items() if stat.S_IFMT(mode) not in (stat.S_IFREG, stat.S_IFDIR, stat.S_IFLNK)]


def _mend_links(built: Path) -> None:
    """A link that a build has made by its full path would lead into the scratch folder, which is gone."""
    for folder, folders, files in os.walk(built):
        for path in (Path(folder, name) for name in (*folders, *files)):
            if path.is_symlink() and (inner := _within_scratch(os.readlink(path))) is not None:
                path.unlink()
                path.symlink_to(os.path.relpath(built / inner, folder))


def _within_scratch(target: str) -> Path | None:
    parts = Path(target).parts
    for place, part in enumerate(parts):
        if part.startswith(SCRATCH_PREFIX):
            return Path(*parts[place + 2 :])
    return None


def _top(unpacked: Path, tool: Tool) -> Path:
    """The one folder that wraps everything, unless the tool's commands name it."""
    entries = [path for path in unpacked.iterdir() if path.name != "__MACOSX" and not path.name.startswith(".")]
    if len(entries) != 1 or entries[0].is_symlink() or not entries[0].is_dir():
        return unpacked
    # A solver often has its folder's name, so `./solver` alone does not name the folder.
    paths = [Path(word) for word in (tool.path or "", *tool.command)]
    if any(len(path.parts) > 1 and path.parts[0] == entries[0].name for path in paths):
        return unpacked
    return entries[0]


def _unpack(archive: Path, folder: Path) -> None:
    folder.mkdir()
    try:
        (_unzip if tarballs.is_zip(archive) else _untar)(archive, folder)
    except Exception as error:
        if not tarballs.is_damage(error):
            raise
        raise InputError(f"{archive.name} is damaged, cut short, or no tar or zip archive ({error})") from None


def _check_member(archive: Path, name: str, count: int, size: int) -> None:
    """`count` and `size` are those of all members so far."""
    if tarballs.leads_outside(name):
        raise InputError(f"{archive.name} is refused: '{name}' would land outside its folder")
    if count > tarballs.MOST_MEMBERS or size > MOST_MIB << 20:
        raise InputError(f"{archive.name} holds over {tarballs.MOST_MEMBERS:,} files or {MOST_MIB >> 10} GiB")


def _untar(archive: Path, folder: Path) -> None:
    """Links are made last, so that no file is written through one. Devices and owners are left out."""
    size, links = 0, []
    with xopen(archive, "rb", threads=0) as stream, tarfile.open(fileobj=stream, mode="r|") as tar:
        for count, member in enumerate(tar):
            size += member.size
            _check_member(archive, member.name, count, size)
            path = folder / member.name
            (path if member.isdir() else path.parent).mkdir(parents=True, exist_ok=True)
            if member.issym():
                links.append(member)
            elif member.islnk():
                _check_member(archive, member.linkname, count, size)
                os.link(folder / member.linkname, path)
            elif member.isfile() and (source := tar.extractfile(member)):
                with path.open("wb") as file:
                    shutil.copyfileobj(source, file)
                path.chmod(0o755 if member.mode & stat.S_IXUSR else 0o644)
                os.utime(path, (min(member.mtime, time.time()),) * 2)
    # Every link's folder exists by now, so none of them can be a link itself.
    for member in links:
        (folder / member.name).symlink_to(member.linkname)


def _unzip(archive: Path, folder: Path) -> None:
    """Many zip programs record no permissions, so there every script and program is made executable."""
    with zipfile.ZipFile(archive) as packed:
        size, links = 0, {}
        for count, member in enumerate(packed.infolist()):
            size += member.file_size
            _check_member(archive, member.filename, count, size)
            path = Path(packed.extract(member, folder))
            if stat.S_ISLNK(member.external_attr >> 16) and path.is_file():
                links[path] = os.fsdecode(path.read_bytes())
            elif path.is_file():
                with path.open("rb") as file:
                    if member.external_attr >> 16 & stat.S_IXUSR or file.read(4).startswith((b"#!", b"\x7fELF")):
                        path.chmod(0o755)
                # Make would otherwise take the order of unpacking for the order of editing.
                packed_at = time.mktime((*member.date_time, 0, 0, -1))
                os.utime(path, (min(packed_at, time.time()),) * 2)
    # Each link has been a plain file until now, so nothing was written through it, and none lies below another.
    for path, target in links.items():
        path.unlink()
        path.symlink_to(target)
