import re
from pathlib import Path

from automationbench.authoring.proofs import PROOFS
from scripts import generate_catalogue, generate_schemas

ROOT = Path(__file__).parent.parent


def page(name):
    return (ROOT / name).read_text(encoding="utf-8")


def test_the_python_example_runs():
    names = {}
    exec(re.search(r"```python\n(.*?)```", page("docs/python.md"), re.DOTALL)[1], names)
    assert [call.is_error for call in names["episode"].calls] == [False, False]


def test_the_coverage_page_is_current():
    assert page("docs/apps.md") == generate_schemas.coverage(), "run: python scripts/generate_schemas.py"


def test_the_catalogue_is_current():
    assert page("docs/catalogue.md") == generate_catalogue.catalogue(), "run: python scripts/generate_catalogue.py"


def test_the_guide_lists_every_proof():
    assert re.findall(r"^\| `(\w+)` \|", page("docs/writing-tasks.md").partition("## Proofs")[2], re.MULTILINE) == list(
        PROOFS
    )


def test_links_between_pages_lead_somewhere():
    for file in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        for link in re.findall(r"\]\((?!http)([^)#]+)", page(file)):
            assert (file.parent / link).exists(), f"{file.name}: {link}"
