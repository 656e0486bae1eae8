"""Every generator by name. Checking a request loads no numerical library; only generating does."""

import difflib
import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from qbf_gallery.errors import InputError
from qbf_gallery.generators.instance import Answer, Instance, Request

if TYPE_CHECKING:
    from qbf_gallery.generators.parameters import Parameters

MOST_FORMULAS = 1_000_000


@dataclass(frozen=True)
class Generated:
    name: str
    """The file name."""
    family: str
    size: int
    data: bytes
    answer: Answer | None
    columns: dict[str, int | float | bool]


@dataclass(frozen=True)
class Generator:
    name: str
    summary: str
    sizes: range
    function: str
    """Where the formulas are made, as `module:name` in this package."""
    model: str | None = None
    """The class of its parameters, likewise. A crafted family has none."""
    format: str = "qdimacs"
    answer: Answer | None = None
    """The value of every formula of a crafted family."""
    alias: str | None = None
    reconstructed: bool = False
    random: bool = False
    other_formats: tuple[str, ...] = ()

    @property
    def family(self) -> str:
        return f"{self.name} (reconstructed)" if self.reconstructed else self.name

    def parameters(self) -> "type[Parameters]":
        return resolve_name(f"{__package__}.{self.model}")


def _crafted(name: str, answer: Answer, largest: int, summary: str, **more: Any) -> Generator:
    return Generator(name, summary, range(2, largest + 1), f"crafted:{name.lower()}", answer=answer, **more)


# The largest size of a crafted family, by how its length grows.
_LINEAR, _QUADRATIC, _CUBIC = 100_000, 1_000, 250

GENERATORS = {
    generator.name: generator
    for generator in (
        _crafted("BEQ", "unsat", _QUADRATIC, "blocked equality"),
        _crafted("CR", "unsat", _QUADRATIC, "the completion principle"),
        _crafted("EQ", "unsat", _LINEAR, "equality"),
        _crafted("EQ2", "unsat", _QUADRATIC, "squared equality"),
        _crafted("KBKF", "unsat", _LINEAR, "the formulas of Kleine Büning, Karpinski and Flögel"),
        _crafted("LDKBKF", "unsat", _QUADRATIC, "KBKF, hard for long-distance resolution", alias="KBKF_LD"),
        _crafted("LDPARITY", "unsat", _LINEAR, "PARITY, hard for long-distance resolution", alias="LQ_PARITY"),
        _crafted("LONSING", "unsat", _CUBIC, "the pigeonhole formula beside a short refutation"),
        _crafted("MIRRORCR", "unsat", _QUADRATIC, "CR with its mirror image", reconstructed=True),
        _crafted("PARITY", "unsat", _LINEAR, "the universal player computes a parity"),
        _crafted("QRETRUEKBKF", "sat", _LINEAR, "TRUEKBKF with its selectors moved outwards", alias="KBKFQRE"),
        _crafted("QUKBKF", "unsat", _LINEAR, "KBKF, hard for QU-resolution", alias="KBKF_QU"),
        _crafted("QUPARITY", "unsat", _LINEAR, "PARITY, hard for QU-resolution", alias="QU_PARITY"),
        _crafted("REVTWINMODEQ", "sat", _LINEAR, "the negation of a twinned variant of EQ", reconstructed=True),
        _crafted("TRAPDOOR", "unsat", _CUBIC, "propagation leads into the pigeonhole formula", alias="TRAP"),
        _crafted("TRUEKBKF", "sat", _LINEAR, "the negation of KBKF", alias="KBKFTrue"),
        _crafted("TRUEPARITY", "sat", _LINEAR, "the existential player computes a parity", alias="PARITYTrue"),
        _crafted("TWINCR", "unsat", _QUADRATIC, "CR with a twin of its universal", reconstructed=True),
        _crafted("TWINEQ", "unsat", _LINEAR, "EQ with twins of its universals", reconstructed=True),
        Generator(
            "modal",
            "random modal CNF□m formulas as QBF; size = clauses",
            range(1, 100_001),
            "modal.instances:make",
            "modal.parameters:ModalParameters",
            random=True,
            other_formats=("intohylo", "lwb"),
        ),
        Generator(
            "random",
            "random QBF of the Chen-Interian model; size = clauses",
            range(1, 1_000_001),
            "random_qbf:make",
            "parameters:RandomParameters",
            random=True,
        ),
        Generator(
            "random-2qbf",
            "random ∀∃ formulas of the Chen-Interian model; size = clauses",
            range(1, 1_000_001),
            "random_qbf:make",
            "parameters:TwoBlockParameters",
            random=True,
        ),
        Generator(
            "domino",
            "does the first player win linear domino? size = cells",
            range(2, 301),
            "domino:make",
            "parameters:Parameters",
            format="qcir",
        ),
        Generator(
            "adder",
            "can black boxes complete an adder? size = bits",
            range(2, 1_001),
            "adder:make",
            "parameters:AdderParameters",
            format="dqdimacs",
            random=True,
        ),
    )
}


def find(name: str) -> Generator:
    """The generator of that name or QBFFam name, in any letter case."""
    names = {known.casefold(): g for g in GENERATORS.values() for known in (g.name, g.alias) if known}
    if generator := names.get(name.strip().casefold()):
        return generator
    near = difflib.get_close_matches(name[:100].casefold(), names, n=1)
    hint = f"did you mean {names[near[0]].name}?" if near else f"choose from {', '.join(GENERATORS)}"
    raise InputError(f"there is no generator {name!r}; {hint}")


def validate(name: str, sizes: Sequence[int], parameters: Mapping[str, Any], count: int) -> None:
    """Raise InputError unless `generate` can do this."""
    _checked(find(name), sizes, parameters, count)


def generate(
    name: str, sizes: Sequence[int], parameters: Mapping[str, Any], count: int, seed: int, format: str | None = None
) -> Iterator[Generated]:
    """Make `count` formulas of each size, or one if the generator is not random.

    A formula depends only on the seed, the generator, its parameters, the size and its number within that size.
    """
    generator = find(name)
    parsed = _checked(generator, sizes, parameters, count)
    formats = (generator.format, *generator.other_formats)
    if format not in (None, *formats):
        raise InputError(f"{generator.name} is written as {' or '.join(formats)}, not as {format}")
    return (
        _one(generator, size, parsed, index, seed, format or generator.format)
        for size in dict.fromkeys(sizes)
        for index in range(1, count + 1 if generator.random else 2)
    )


def _checked(
    generator: Generator, sizes: Sequence[int], parameters: Mapping[str, Any], count: int
) -> "Parameters | None":
    name, allowed = generator.name, generator.sizes
    if not sizes:
        raise InputError(f"{name} needs at least one size")
    if count < 1:
        raise InputError(f"{name}: count must be at least 1, not {count}")
    for size in sizes:
        if size not in allowed:
            raise InputError(f"{name} has the sizes {allowed[0]} to {allowed[-1]}, not {size}")
    if generator.random and len(sizes) * count > MOST_FORMULAS:
        raise InputError(f"{name}: {len(sizes) * count:,} formulas are asked for, and the limit is {MOST_FORMULAS:,}")
    if generator.model is None:
        if parameters:
            raise InputError(f"{name} takes no parameters, but was given {', '.join(parameters)}")
        return None
    try:
        parsed = generator.parameters().parse(parameters)
        parsed.check_sizes(min(sizes), max(sizes))
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    return parsed


def _one(
    generator: Generator, size: int, parameters: "Parameters | None", index: int, seed: int, format: str
) -> Generated:
    make = resolve_name(f"{__package__}.{generator.function}")
    if parameters is None:
        from qbf_gallery.formulas.writing import to_bytes

        comment = f"c {generator.family}: may differ from the QBF Gallery's file\n" if generator.reconstructed else ""
        made = Instance(comment.encode() + to_bytes(make(size)), generator.answer)
    else:
        rng = random.Random(f"{seed} {generator.name} {parameters.identity()} {size} {index}")
        made = make(Request(size, index, rng, format), parameters)
    label = "-reconstructed" if generator.reconstructed else ""
    number = f"-{index:03}" if generator.random else ""
    name = f"{generator.name}{label}-{size:03}{number}.{format}"
    return Generated(name, generator.family, size, made.data, made.answer, dict(made.columns))
