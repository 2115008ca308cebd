"""The examples in the docs work."""

import re
from pathlib import Path

from pf_cad.profile import Profile
from pf_cad_training.plans import load_plans

DOCS = Path(__file__).parents[1] / "docs"


def example(page, language):
    return re.search(f"```{language}\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)[1]


def test_the_python_example(plan, monkeypatch, capsys):
    monkeypatch.chdir(plan.parent)
    exec(example("usage.md", "python"), {})
    assert capsys.readouterr().out.startswith("sure []\nHall")
    assert Path("out.dxf").exists() and Path("out.json").exists()


def test_the_profile_example(tmp_path):
    (tmp_path / "office.toml").write_text(example("drawings.md", "toml"))
    assert Profile.load(tmp_path / "office.toml").units_of(Path("Kitchen 2.dxf")) == "mm"


def test_the_training_plan_example(tmp_path):
    (tmp_path / "plans.jsonl").write_text(example("training.md", "json"))
    ((kitchen,),) = load_plans([tmp_path])
    assert (kitchen.type, len(kitchen.openings)) == ("kitchen", 1)
