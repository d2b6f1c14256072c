"""HTML pages, each of them one file that needs no network."""

import re
from collections.abc import Iterable
from importlib.metadata import version
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from plotly.offline import get_plotlyjs

from ionc.report.plots import Plots, embedded
from ionc.report.tables import Table

LONG_ROWS = 40
"""A table with more scrolls in its own box."""

_PLOT_NAME = re.compile(r'Plotly\.newPlot\(\s*"([0-9a-f-]{36})"')
_TEMPLATES = Environment(
    loader=PackageLoader("ionc.report", "."), autoescape=True, undefined=StrictUndefined
)
_TEMPLATES.globals.update(
    plotly_js=get_plotlyjs, embedded=embedded, long_rows=LONG_ROWS, version=version("ionc")
)


def render(template: str, **values: Any) -> str:
    """Plotly's random names give way to numbers, so that equal results give equal files."""
    page = _TEMPLATES.get_template(template).render(values)
    for number, name in enumerate(_PLOT_NAME.findall(page)):
        page = page.replace(name, f"plot-{number}")
    return page


def render_sections(
    title: str, cautions: Iterable[str], note: str, sections: Iterable[Plots | Table]
) -> str:
    return render("sections.html", title=title, cautions=cautions, note=note, sections=sections)
