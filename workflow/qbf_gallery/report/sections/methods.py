"""How the results were obtained: sets, limits, hardware, tools and seed."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from qbf_gallery.analysis import sets
from qbf_gallery.analysis.scores import column
from qbf_gallery.report.model import Section, Table, listing, plural, slug

Record = Mapping[str, Any]
RULES = (
    "A run counts as solved if it answers within the limits and its answer is neither disputed nor wrong. "
    "One wrong answer disqualifies a solver in that track. Times are wall-clock times. PAR-k is the mean time with "
    "each unsolved run counted as k times the limit."
)


def limits_text(limits: Sequence[Record]) -> str:
    def one(limit: Record) -> str:
        mib = limit.get("memory_mib")
        memory = f" and {mib / 1024:,g} GiB" if mib and mib % 512 == 0 else f" and {mib:,g} MiB" if mib else ""
        cores = f" on {limit['cores']} cores" if "cores" in limit else ""
        return f"{limit['time']:,g} s{memory}{cores}"

    return "; ".join(map(one, limits))


def describe(runs: pd.DataFrame, limits: Sequence[Record], entrants: str = "solver") -> str:
    if runs.empty:
        return ""
    sizes = f"{plural(runs['solver'].nunique(), entrants)} on {plural(runs['formula'].nunique(), 'formula')}"
    repetitions = column(runs, "repetition", 1).nunique()
    parts = [sizes, limits_text(limits), plural(repetitions, "repetition") if repetitions > 1 else ""]
    return ", ".join(filter(None, parts))


def facts(rows: Mapping[str, Any]) -> Table:
    frame = pd.DataFrame([(key, str(value)) for key, value in rows.items()], columns=["item", "value"])
    return Table("setup", "Set-up", frame)


def without_empty(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.loc[:, frame.fillna("").astype(bool).any()]


def edition_methods(summary: Record) -> Section:
    tracks = [
        {
            "track": name,
            "kind": track["kind"],
            "set": track["set"],
            "limits": limits_text(track["limits"]),
            "repetitions": track.get("repetitions", 1),
            "measured_again": [
                " ".join(filter(None, map(rerun.get, ("solver", "formula", "date"))))
                for rerun in track.get("reruns", [])
            ],
        }
        for name, track in summary["tracks"].items()
    ]
    tools = pd.DataFrame([{**tool, "tool": name} for name, tool in summary["tools"].items()])
    tools = tools.reindex(columns=["tool", "role", "version", "identity", "command", "packages"])
    setup = {
        "Hardware": listing(summary["hardware"], 20) or "not recorded",
        "Seed": summary["seed"],
        "qbf-gallery": summary["version"],
    }
    blocks = [
        facts(setup),
        Table("tracks", "Tracks and limits", without_empty(pd.DataFrame(tracks))),
        Table(
            "tools",
            "Tools",
            without_empty(tools.drop(columns="packages")),
            "The identity is a hash of what the tool really runs.",
        ),
        Table(
            "packages",
            "Packages in the tools' environments",
            tools.loc[tools["packages"].fillna("").astype(bool), ["tool", "packages"]],
            folded=True,
        ),
    ]
    return Section("methods", "Methods", [*blocks], RULES)


def roster(names: Sequence[str], tools: Mapping[str, Record], withdrawn: Sequence[Record] = ()) -> Section:
    rows = [
        {
            "tool": name,
            **{key: tools[name].get(key) for key in ("author", "version", "technique", "reference")},
            "entered": "submitted" if tools[name].get("submitted") else "chosen by the organisers",
        }
        for name in dict.fromkeys(names)
        if name in tools
    ]
    rows += [
        {"tool": own["tool"], "author": own["author"], "entered": f"withdrawn: {own['reason']}"} for own in withdrawn
    ]
    return Section("roster", "Roster", [Table("roster", "Who took part", without_empty(pd.DataFrame(rows)))])


def set_section(
    definitions: Mapping[str, Record], formulas: Mapping[str, pd.DataFrame], runs: Mapping[str, pd.DataFrame]
) -> Section:
    """`runs` holds, for each set that tracks used, the runs of all of them."""
    overview, blocks = [], []
    for name, own in formulas.items():
        if own.empty:
            continue
        definition = definitions[name]
        table = sets.set_statistics(own, runs.get(name))
        overview.append(
            {
                "set": name,
                "families": (table["selected"].iloc[:-1] > 0).sum(),
                **table.iloc[-1].drop(["family", "author", "licence"], errors="ignore"),
            }
        )
        note = f"Defined as {json.dumps(definition['definition'], ensure_ascii=False)}."
        if definition.get("frozen"):
            note += " It depends on timings, and is frozen."
        if definition.get("probes"):
            note += f" Its probes were {listing(definition['probes'], 20)}."
        blocks.append(Table(f"set-{slug(name)}", f"Set {name}", table, note, _compact(table), total=True, folded=True))
    table = pd.DataFrame(overview)
    order = [
        "set",
        "families",
        "submitted",
        "selected",
        "sat",
        "unsat",
        "unsolved",
        *sets.SIZES,
        "alternations_min",
        "alternations_max",
    ]
    table = table[[name for name in order if name in table]]
    note = "Submitted: all candidates. Sizes are means over the selected formulas; sat and unsat are as solved."
    return Section("sets", "Formulas", [Table("sets", "All sets", table, note, _compact(table)), *blocks])


def _compact(table: pd.DataFrame) -> pd.DataFrame:
    """With the range of alternations in one column."""
    if "alternations_min" not in table:
        return table
    ends = zip(table["alternations_min"], table["alternations_max"], strict=True)
    spans = [f"{low:.0f}–{high:.0f}" if pd.notna(low) else "" for low, high in ends]
    return (
        table.assign(alternations_min=spans)
        .rename(columns={"alternations_min": "range"})
        .drop(columns="alternations_max")
    )
