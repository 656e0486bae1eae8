"""`qbf-gallery generate`: print a formula, or write many into a folder."""

import argparse
import csv
import sys
from itertools import chain
from pathlib import Path
from typing import Any

from qbf_gallery import units
from qbf_gallery.errors import InputError
from qbf_gallery.files import write_bytes
from qbf_gallery.generators import registry


def configure(parser: argparse.ArgumentParser) -> None:
    format_help, parse = parser.format_help, parser.parse_known_args

    def parse_intermixed(*arguments: Any) -> tuple[argparse.Namespace, list[str]]:
        """Let parameters follow options, which argparse does not offer for a subcommand."""
        args, rest = parse(*arguments)
        args.parameters = args.parameters + [word for word in rest if not word.startswith("-")]
        return args, [word for word in rest if word.startswith("-")]

    parser.parse_known_args = parse_intermixed  # type: ignore[assignment]
    parser.format_help = lambda: f"{format_help()}\nfamilies:\n{_families()}\n"  # type: ignore[method-assign]
    parser.add_argument("family", metavar="FAMILY", help="one of those below, or several separated by commas")
    parser.add_argument("sizes", metavar="N", help="a size, or sizes such as 5..75 or 10,20,40")
    parser.add_argument("parameters", metavar="KEY=VALUE", nargs="*", default=[], help="the family's parameters")
    parser.add_argument("--seed", type=int, default=1, help="for random families (default: 1)")
    parser.add_argument("--count", type=int, default=1, help="formulas per size of a random family (default: 1)")
    parser.add_argument("--format", type=str.lower, help="for modal: qdimacs (default), intohylo or lwb")
    parser.add_argument("-o", "--out", type=Path, metavar="DIR", help="write DIR/FAMILY/FILE, and print a CSV of them")


def run(args: argparse.Namespace) -> int:
    generators = list(dict.fromkeys(registry.find(name) for name in args.family.split(",")))
    sizes, parameters = _sizes(args.sizes), _parameters(args.parameters)
    formulas = chain(
        *[registry.generate(g.name, sizes, parameters, args.count, args.seed, args.format) for g in generators]
    )
    if args.out is None:
        if sum(len(sizes) * (args.count if g.random else 1) for g in generators) > 1:
            raise InputError("several formulas need a folder: add --out DIR")
        sys.stdout.buffer.write(next(formulas).data)
        return 0
    rows = []
    for formula in formulas:
        path = f"{formula.family}/{formula.name}"
        write_bytes(args.out / path, formula.data)
        facts = {"formula": path, "family": formula.family, "size": formula.size, "answer": formula.answer}
        rows.append(facts | formula.columns)
    table = csv.DictWriter(sys.stdout, list(dict.fromkeys(chain(*rows))), lineterminator="\n")
    table.writeheader()
    table.writerows(rows)
    return 0


def _parameters(words: list[str]) -> dict[str, str]:
    parameters: dict[str, str] = {}
    for word in words:
        key, equals, value = word.partition("=")
        if not equals:
            raise InputError(f"a parameter is written KEY=VALUE, not {word!r}")
        if key in parameters:
            raise InputError(f"{key} is given twice")
        parameters[key] = value
    return parameters


def _sizes(text: str) -> list[int]:
    try:
        return units.sizes(text)
    except ValueError as error:
        raise InputError(str(error)) from None


def _families() -> str:
    lines = []
    for generator in registry.GENERATORS.values():
        value = {"sat": " (true)", "unsat": " (false)", None: ""}[generator.answer]
        lines.append(f"  {generator.family:30}{generator.summary}{value}")
        for key, field in generator.parameters().model_fields.items() if generator.model else ():
            default = ",".join(map(str, field.default)) if isinstance(field.default, tuple) else field.default
            lines.append(f"    {key if default is None else f'{key}={default}':28}{field.description}")
    return "\n".join(lines)
