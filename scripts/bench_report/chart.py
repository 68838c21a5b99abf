"""Draws a line chart with two logarithmic axes as SVG, with matplotlib."""

import io
import logging
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from .results import ReportError

# Okabe and Ito's colours, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN = "#0072b2", "#d55e00", "#009e73"

STYLE = {
    "svg.hashsalt": "libhostrpc",  # Otherwise the ids of elements are random.
    "svg.fonttype": "none",  # Text stays text, where the default is an outline of each glyph.
    "text.parse_math": False,
    "font.sans-serif": ["DejaVu Sans"],
    "font.size": 9,
    "figure.figsize": (7.5, 4),
    "figure.facecolor": "white",  # A transparent chart could not be read on a dark page.
    "figure.constrained_layout.use": True,
    "axes.grid": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "grid.color": "#dddddd",
    "legend.frameon": False,
    "legend.handlelength": 3,
    "lines.marker": "o",
    "lines.markersize": 4,
}
NO_METADATA = dict.fromkeys(["Creator", "Date", "Format", "Type"])


@dataclass(frozen=True)
class Line:
    label: str
    points: list[tuple[float, float]]
    colour: str
    is_dashed: bool = False


@dataclass(frozen=True)
class Axis:
    title: str
    label: Callable[[float], str]


@dataclass(frozen=True)
class Chart:
    title: str
    subtitle: str
    x: Axis
    y: Axis
    lines: list[Line]


def _spaced(values: list[float]) -> list[float]:
    """The largest value, and those below it that leave room for each other's labels."""
    least_ratio = (max(values) / min(values)) ** (1 / 7)
    kept = [max(values)]
    for value in sorted(set(values), reverse=True)[1:]:
        if kept[-1] / value >= least_ratio:
            kept.append(value)
    return kept[::-1]


def _decades(values: list[float]) -> list[float]:
    first, last = math.floor(math.log10(min(values))), math.ceil(math.log10(max(values)))
    return [10.0**power for power in range(first, max(last, first + 1) + 1)]


def _plot(chart: Chart, figure: Any) -> None:
    figure.suptitle(chart.title, x=0.01, ha="left", fontsize="large", fontweight="bold")
    axes = figure.subplots()
    for line in chart.lines:
        axes.loglog(*zip(*line.points), label=line.label, color=line.colour, clip_on=False,
                    linestyle="dashed" if line.is_dashed else "solid")
    x_ticks = _spaced([x for line in chart.lines for x, _ in line.points])
    y_ticks = _decades([y for line in chart.lines for _, y in line.points])
    axes.set_xticks(x_ticks, [chart.x.label(tick) for tick in x_ticks])
    axes.set_yticks(y_ticks, [chart.y.label(tick) for tick in y_ticks])
    axes.minorticks_off()
    axes.set(xlabel=chart.x.title, ylabel=chart.y.title, ylim=(y_ticks[0], y_ticks[-1]))
    axes.set_title(chart.subtitle, loc="left")
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1))


def draw(chart: Chart) -> str:
    """With one version of matplotlib, the same chart always gives the same bytes."""
    # matplotlib warns when it takes long to build its cache of fonts.
    logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)
    try:
        # Imported late, as it takes longer than the rest of a report, which may have no plot.
        from matplotlib import style
        from matplotlib.figure import Figure
    except ImportError as error:
        raise ReportError(f"the plots need matplotlib, which `scripts/setup --tests` installs "
                          f"({error})") from error

    svg = io.StringIO()
    with style.context(STYLE, after_reset=True):  # The reset undoes the user's matplotlibrc.
        figure = Figure()
        _plot(chart, figure)
        figure.savefig(svg, format="svg", metadata=NO_METADATA)
    return "".join(f"{line.strip()}\n" for line in svg.getvalue().splitlines())
