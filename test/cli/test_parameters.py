from pathlib import Path


def test_the_parameter_page_is_current(transmot):
    page = (Path(__file__).parents[2] / "docs/parameters.md").read_text(encoding="utf-8")
    assert page == transmot("parameters").out, "run: python -m transmot_ros parameters > docs/parameters.md"
