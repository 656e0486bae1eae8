"""Writing a report to a folder."""

import contextlib
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from qbf_gallery import __version__, files, locations, tables
from qbf_gallery.errors import InputError
from qbf_gallery.report import explorer, tabular
from qbf_gallery.report.figures import style
from qbf_gallery.report.model import Figure, Report, Section, Table, plural
from qbf_gallery.report.podium import podium

RESOURCES = locations.RESOURCES / "report"
MANIFEST = ".report-files.json"
MANIFEST_FORMAT = 1
PIXELS_PER_POINT = 1.65
# A long name may go on in the next line at these places, so that it need not break inside a word.
_BREAKS = re.compile(r"(?<=[/_])(?=[^/_])|(?<=\w)(?=\.[A-Za-z])")


def _narrowed(figure: Figure) -> Figure:
    return replace(figure, draw=partial(figure.draw, layout=style.NARROW))


class Site:
    """A report's folder. It keeps a list of its files, so that it can remove stale ones and no others."""

    def __init__(self, out: Path, drawn: Path | None = None) -> None:
        """With `drawn`, the folder of the same report, the pages refer to its figures and none is drawn."""
        self.out, self._drawn = out, drawn
        self.written: set[str] = set()
        self.earlier: list[str] = []
        if (out / MANIFEST).is_file():
            try:
                manifest = files.read_json(out / MANIFEST)
                version, self.earlier = int(manifest["format"]), list(map(str, manifest["files"]))
            except (ValueError, KeyError, TypeError):
                raise InputError(f"{out / MANIFEST}: not a report's list of files; delete it") from None
            if version > MANIFEST_FORMAT:
                raise InputError(f"{out / MANIFEST}: has format {version}, from a newer qbf-gallery")

    def write(self, name: str, data: bytes | str) -> None:
        self.written.add(name)
        files.write_bytes(self.out / name, data.encode(errors="replace") if isinstance(data, str) else data)

    def write_csv(self, name: str, frame: pd.DataFrame) -> None:
        self.write(name, tables.csv_bytes(tabular.plain(frame)))

    def publish(self, report: Report, read_log: Callable[[str], str] | None = None, figures: bool = True) -> None:
        templates = jinja2.Environment(
            loader=jinja2.FileSystemLoader(RESOURCES),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        templates.globals |= {"report": report, "version": __version__, "plural": plural, "podium_of": podium}
        templates.filters["words"] = _BREAKS.split
        for path in sorted([*RESOURCES.glob("*.css"), *RESOURCES.glob("*.js")]):
            self.write(f"assets/{path.name}", path.read_bytes())

        def page(name: str, template: str, **values: Any) -> None:
            self.write(f"{name}.html", templates.get_template(template).render(values))

        def sections(folder: str, own: list[Section]) -> list[tuple[Section, list[dict[str, Any]]]]:
            written = [(section, list(self._blocks(section.folder or folder, section, figures))) for section in own]
            return [(section, blocks) for section, blocks in written if blocks]

        owners = [(track, own) for track in report.tracks for own in track.explorers]
        for track, own in [*owners, *((None, own) for own in report.explorers)]:
            for name, script in explorer.scripts(own, read_log):
                self.write(f"explorer/{own.name}/{name}", script)
            page(own.name, "explorer.html", explorer=own, track=track)
        for evidence in report.evidence:
            for file in evidence.files:
                self.write(evidence.place(file), file.read_bytes())
            page(evidence.page.removesuffix(".html"), "evidence.html", evidence=evidence)
        tracks = [(track, sections(f"tracks/{track.slug}", track.sections)) for track in report.tracks]
        for track, contents in tracks if len(tracks) > 1 else []:
            page(f"track-{track.slug}", "track.html", track=track, sections=contents)
        doubts, appendix = sections("edition", report.doubts), sections("edition", report.appendix)
        page("index", "index.html", tracks=tracks, doubts=doubts, appendix=appendix)
        self._remove_stale()

    def _blocks(self, folder: str, section: Section, figures: bool) -> Iterator[dict[str, Any]]:
        for block in section.blocks:
            path = f"{folder}/{block.name}"
            if isinstance(block, Table) and len(block.frame):
                columns = tabular.columns(block)
                self.write_csv(f"{path}.csv", block.frame)
                self.write(f"{path}.tex", tabular.latex(block, columns))
                yield {"block": block, "path": path, "columns": columns, "hidden": tabular.hidden_rows(block)}
            elif isinstance(block, Figure):
                data = self._write_data(path, block)
                if figures:
                    narrow = self._write_figure(f"{path}-narrow", _narrowed(block), ["svg"]) if block.narrow else None
                    size = self._write_figure(path, block)
                    yield {"block": block, "path": path, "size": size, "narrow": narrow, "data": data}

    def _write_data(self, path: str, figure: Figure) -> list[tuple[str, str]]:
        """Write what a figure is drawn from. Returns a label and the name of each file."""
        frames, written = figure.data(), []
        for key, frame in frames.items():
            label, name = (f"CSV: {key}", f"{path}-data-{key}.csv") if len(frames) > 1 else ("CSV", f"{path}-data.csv")
            self.write_csv(name, frame)
            written.append((label, name))
        return written

    def _write_figure(self, path: str, figure: Figure, formats: Sequence[str] = ("svg", "pdf")) -> list[int]:
        """Returns its width and height in pixels."""
        self.written.update(f"{path}.{ending}" for ending in formats)
        svg = (self._drawn / f"{path}.svg").read_bytes() if self._drawn else self._draw(path, figure, formats)
        points = re.findall(rb'(?:width|height)="([\d.]+)pt"', svg)[:2]
        return [round(float(length) * PIXELS_PER_POINT) for length in points]

    def _draw(self, path: str, figure: Figure, formats: Sequence[str]) -> bytes:
        from qbf_gallery.report.figures import saving

        key = saving.fingerprint(figure)
        present = all((self.out / f"{path}.{ending}").is_file() for ending in formats)
        if present and key.encode() in (svg := (self.out / f"{path}.svg").read_bytes()):
            return svg
        drawn = saving.render(figure, key, formats)
        # The SVG file holds the fingerprint, so it is written last.
        for ending in sorted(drawn):
            self.write(f"{path}.{ending}", drawn[ending])
        return drawn["svg"]

    def _remove_stale(self) -> None:
        inside = self.out.resolve()
        for name in sorted(set(self.earlier) - self.written):
            path = (inside / name).resolve()
            if inside in path.parents and path.is_file():
                path.unlink()
                with contextlib.suppress(OSError):  # stops at the first folder that is not empty
                    for folder in path.relative_to(inside).parents[:-1]:
                        (inside / folder).rmdir()
        files.write_json(self.out / MANIFEST, {"format": MANIFEST_FORMAT, "files": sorted(self.written)})
