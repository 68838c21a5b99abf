"""Puts together one device's section of the page."""

from dataclasses import dataclass

from . import plots, tables
from .chart import Chart, draw
from .results import Results
from .targets import target_table


@dataclass(frozen=True)
class Section:
    text: str
    plots: dict[str, str]  # SVG by file name.


def plot_folder(results: Results) -> str:
    return f"plots/{results.key}"


def _introduction(results: Results) -> str:
    machine = f"Measured on {results.date}, on {results.cores} cores of: {results.processor}."
    if results.is_gpu:
        return machine
    return f"{machine}\nThese figures show what the software costs. They say nothing about a GPU."


def make_section(results: Results) -> Section:
    files: dict[str, str] = {}

    def image(name: str, chart: Chart | None) -> str:
        if chart is None:
            return ""
        files[f"{name}.svg"] = draw(chart)
        return f"![{chart.title}: {chart.subtitle}]({plot_folder(results)}/{name}.svg)"

    blocks = [
        f"### {results.device}",
        _introduction(results),
        target_table(results),
        tables.round_trips(results),
        tables.payloads(results, "write"),
        image("write", plots.payloads(results, "write")),
        tables.payloads(results, "read"),
        image("read", plots.payloads(results, "read")),
        tables.after_idle(results),
        tables.throughput(results),
        image("throughput", plots.throughput(results)),
        tables.growth(results),
        tables.formatted_output(results),
        tables.bulk(results),
        tables.skips(results),
    ]
    return Section("\n\n".join(filter(None, blocks)), files)
