import json

import pytest

from qbf_gallery.edition.loading import load
from qbf_gallery.edition.model import Edition
from qbf_gallery.edition.resolved import Resolved, resolve
from qbf_gallery.edition.schema import schema
from qbf_gallery.errors import InputError
from qbf_gallery.locations import DEMO, ROOT

CLEAN = """\
name: mine
limits: {time: 1.5, memory: 8G}
tools:
  no: {command: "./solver --fast {input}", formats: [qdimacs]}
sets:
  2013: {path: formulas}
  hard: {from: 2013, drop_trivial: {solvers: [depqbf], under: 1}}
tracks:
  pcnf:
    set: hard
    solvers: [depqbf, no]
"""


def test_no_and_2013_are_names(lab):
    edition = load(lab.write("e.yaml", CLEAN))
    assert edition.tracks["pcnf"].solvers == ["depqbf", "no"]
    assert edition.sets["hard"].parents == ["2013"]
    assert edition.tracks["pcnf"].settings(edition.limits) == [(1.5, 8192)]


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        "# A title\n---\n\n" + CLEAN.replace("\n", "  \n\n"),
        CLEAN.replace("solvers:", "Solvers:").replace("drop_trivial", "drop-trivial").replace("[qdimacs]", "QDIMACS"),
        CLEAN.replace("1.5", '"1,5 s"').replace("8G", "8 gb"),
        CLEAN.replace("    set: hard", "    <<: {set: hard}"),
    ],
)
def test_a_file_as_people_save_it(lab, saved):
    assert load(lab.write("saved.yaml", saved)).model_dump() == load(lab.write("clean.yaml", CLEAN)).model_dump()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("    solvers:", "    solver:", "line 11: tracks.pcnf.solver: unknown key; did you mean 'solvers'?"),
        ("[depqbf, no]", "[depqfb]", "line 11: tracks.pcnf.solvers: there is no tool 'depqfb'; did you mean 'depqbf'?"),
        ("[depqbf, no]", "[no, no]", "'no' is listed twice"),
        ("[depqbf, no]", "[bloqqer]", "'bloqqer' has the role preprocessor"),
        ("set: hard", "set: hrad", "line 10: tracks.pcnf.set: there is no set 'hrad'; did you mean 'hard'?"),
        ("    set: hard\n", "", "tracks.pcnf: `set` is missing"),
        ("set: hard", "set: hard\n    kind: craftd", "did you mean 'crafted'?"),
        ("set: hard", "set: hard\n    orders: AB", "`orders` needs `kind: preprocessing`"),
        ("set: hard", "set: hard\n    set: hard", "line 11: tracks.pcnf.set: this key is given twice"),
        ("under: 1", "undr: 1", "sets.hard.drop_trivial.undr: unknown key; did you mean 'under'?"),
        ("from: 2013", "from: hard", "it comes from itself"),
        ("8G", "8", "line 2: limits.memory: '8' is not a size"),
        ("1.5", "-1", "limits.time: '-1' is not a time"),
        ("1.5", "1,5", "limits.5: unknown key"),
        ("{input}", "{inptu}", "{inptu} is not one of"),
        ("--fast", "| tee", "no shell reads this command"),
        ('"./solver --fast {input}"', "./solver {input}", "line 4: not valid YAML"),
        ("  pcnf:", "  judge:", "is a stage of the workflow"),
        ("  pcnf:", "  ../up:", "it names a folder"),
        ("  no:", "  VBS:", "virtual best solver"),
        ("  pcnf:", "\tpcnf:", "line 9: not valid YAML"),
        ("{path: formulas}", "{generate: KBFK, sizes: 5}", "KBKF"),
        (
            "name: mine",
            "name:\xa0mine",
            "line 1: not valid YAML: mapping values are not allowed here (this line has no-",
        ),
        ("{path: formulas}", "formulas", "sets.2013: keys and values are needed"),
        (CLEAN, "", "an edition is a mapping"),
    ],
)
def test_a_mistake_gets_one_message(lab, old, new, message):
    with pytest.raises(InputError) as caught:
        load(lab.write("e.yaml", CLEAN.replace(old, new)))
    assert message in str(caught.value)
    assert str(caught.value).startswith(str(lab.folder / "e.yaml"))
    assert "\n" not in str(caught.value)


def test_a_file_that_expands_without_end_is_refused(lab):
    levels = "".join(f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 10)}]\n" for n in range(12))
    with pytest.raises(InputError, match="more than 500,000 values"):
        load(lab.write("e.yaml", f"a0: &a0 x\n{levels}"))


def test_an_author_may_be_capped(lab):
    text = CLEAN.replace("[depqbf, no]", "[caqe, caqe-bloqqer, caqe-dependencies]\n    max_per_author: 2")
    with pytest.raises(InputError, match="Leander Tentrup has 3 entries"):
        load(lab.write("e.yaml", text))


def test_a_missing_tool_stops_the_edition_and_says_where_to_get_it(lab):
    lab.formulas()
    lab.edition(tracks={"main": {"set": "all", "solvers": ["dqbdd"]}})
    assert "github.com/jurajsic/DQBDD" in lab.command("run", "edition.yaml", status=2)
    assert not lab.results.exists()


def test_jobs_see_the_edition_that_was_resolved():
    resolved = resolve(DEMO)
    again = Resolved.from_json(json.loads(json.dumps(resolved.to_json())))
    assert again.programs == resolved.programs
    assert again.edition.model_dump(exclude={"tools"}) == resolved.edition.model_dump(exclude={"tools"})


def test_the_schema_is_the_models():
    assert json.loads((ROOT / "workflow/schemas/edition.schema.json").read_text()) == schema()


def test_every_key_is_documented():
    manual = (ROOT / "config" / "README.md").read_text()
    whole = Edition.model_json_schema()
    keys = {key for model in (whole, *whole["$defs"].values()) for key in model["properties"]}
    assert {key for key in keys if f"`{key}`" not in manual} == set()
