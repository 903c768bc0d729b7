"""Draw the report's charts as SVG."""

from __future__ import annotations

import io
import textwrap
from itertools import cycle
from typing import Any, Final

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from policy_studio.lab.report.blocks import Chart, Charts

# The markers tell the series apart in grey print too. The product comes first in every chart.
_STYLES: Final = (
    ("#1f4e79", "o"),
    ("#d9730d", "s"),
    ("#2a9d8f", "^"),
    ("#a23b72", "D"),
    ("#7b8694", "v"),
    ("#6b4f1d", "P"),
)
_SETTINGS: Final[dict[Any, Any]] = {
    "font.size": 8,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
}


def svg(row: Charts) -> str:
    with rc_context(_SETTINGS):
        figure = Figure(figsize=(6.9, 2.75), layout="constrained")
        for axes, chart in zip(figure.subplots(1, len(row.charts), squeeze=False)[0], row.charts, strict=True):
            _draw(axes, chart, legend_columns=2 if len(row.charts) > 1 else len(_STYLES))
        drawing = io.StringIO()
        figure.savefig(drawing, format="svg")
    return drawing.getvalue()


def _draw(axes: Axes, chart: Chart, legend_columns: int) -> None:
    names = list(dict.fromkeys(place for points in chart.series.values() for place in points if isinstance(place, str)))
    width = 0.8 / len(chart.series)
    for number, ((name, points), (colour, marker)) in enumerate(zip(chart.series.items(), cycle(_STYLES))):
        if names:
            middles = [names.index(place) - 0.4 + width * (number + 0.5) for place in points]
            axes.bar(middles, list(points.values()), width, label=name, color=colour)
        else:
            axes.plot(list(points), list(points.values()), label=name, color=colour, marker=marker, markersize=3.5)
    if names:
        axes.set_xticks(range(len(names)), [textwrap.fill(name, 14) for name in names])
    else:
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
    axes.set(title=chart.title, xlabel=chart.axis, ylim=(0, 1.04))
    axes.grid(axis="y", color="#e3e7ec")
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.22), ncols=legend_columns, frameon=False, columnspacing=1)
