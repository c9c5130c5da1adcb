"""Write findings.md, its figures and the README's finding, from the results of the two studies."""

import argparse
import json
import re
from dataclasses import dataclass
from pathlib import Path

import jinja2
import pandas as pd

from pcashrink.config.catalog import MODELS
from pcashrink.study.sentences import MEASURES, in_prose, span

HERE = Path(__file__).parent
FIGURES = {"forest": "forest_error", "losses": "losses", "predictors": "predictors"}
README_FINDING = re.compile(r"(?<=<!-- finding -->\n).*?(?=<!-- /finding -->)", re.DOTALL)


@dataclass(frozen=True)
class Results:
    """A study's results folder, as the template reads it."""

    folder: Path

    def table(self, name: str) -> pd.DataFrame:
        return pd.read_csv(self.folder / f"{name}.csv")

    def document(self, name: str) -> object:
        return json.loads((self.folder / f"{name}.json").read_text(encoding="utf-8"))


def interval(value: float, low: float | None, high: float | None) -> str:
    return f"{value:.2f}" + ("" if low is None else f" [{low:.2f}, {high:.2f}]")


def render(template: str, uci: Results, confirmation: Results) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(HERE / "templates"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals |= {"interval": interval, "MEASURES": MEASURES, "MODELS": MODELS}
    environment.filters |= {"in_prose": in_prose, "span": span}
    environment.filters["points"] = lambda share: f"{100 * share:.1f}"
    environment.filters["percent"] = lambda share: f"{share:.0%}"
    text = environment.get_template(template).render(uci=uci, confirmation=confirmation)
    return re.sub(r"(?<=[\s(\[])-(?=\d)", "−", text)


def write_findings(uci: Results, confirmation: Results, root: Path) -> None:
    """Everything is read before anything is written, so a missing result changes no page."""
    page, finding = (render(name, uci, confirmation) for name in ("findings.j2", "readme.j2"))
    readme, places = README_FINDING.subn(lambda _: finding, (root / "README.md").read_text("utf-8"))
    if places != 1:
        raise SystemExit("README.md needs the lines <!-- finding --> and <!-- /finding -->, once")
    drawn = {
        name: (uci.folder / f"figures/{own}.png").read_bytes() for name, own in FIGURES.items()
    }
    for name, image in drawn.items():
        (root / f"docs/figures/{name}.png").write_bytes(image)
    (root / "docs/findings.md").write_text(page, encoding="utf-8")
    (root / "README.md").write_text(readme, encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("uci", type=Path, help="the results of studies/uci.yaml")
    parser.add_argument("confirmation", type=Path, help="the results of studies/confirmation.yaml")
    parser.add_argument("--root", type=Path, default=HERE.parent, help="the folder of README.md")
    arguments = parser.parse_args()
    try:
        write_findings(Results(arguments.uci), Results(arguments.confirmation), arguments.root)
    except FileNotFoundError as error:
        raise SystemExit(
            f"{error.filename} is missing; docs/study.md says how to make it"
        ) from None


if __name__ == "__main__":
    main()
