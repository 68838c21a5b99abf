"""Chooses what is plotted."""

from collections.abc import Callable

from .chart import BLUE, GREEN, ORANGE, Axis, Chart, Line
from .markdown import byte_count, duration
from .results import Results
from .tables import THROUGHPUT


def _points(results: Results, family: str,
            figure: Callable[[str], float | None]) -> list[tuple[float, float]]:
    figures = ((size, figure(f"{family}/{size}")) for size in results.sizes(family))
    return [(size, value) for size, value in figures if value is not None]


def _chart(results: Results, subject: str, x: Axis, y: Axis, lines: list[Line]) -> Chart | None:
    drawn = [line for line in lines if line.points]
    # The device is the title, since a plot gets copied without the text around it.
    return Chart(results.device, subject, x, y, drawn) if drawn else None


def payloads(results: Results, direction: str) -> Chart | None:
    lines = []
    for label, family, colour in (("Host call", f"sampled/{direction}", BLUE),
                                  ("Port protocol", f"sampled/port_{direction}", ORANGE)):
        lines.append(Line(f"{label}, p50", _points(results, family, results.median), colour))
        lines.append(Line(f"{label}, p99", _points(results, family, results.p99), colour, True))
    return _chart(results, f"Latency of one thread's {direction}", Axis("Payload", byte_count),
                  Axis("Round trip", duration), lines)


def throughput(results: Results) -> Chart | None:
    lines = [
        Line(label, [(threads, 1e3 / time)
                     for threads, time in _points(results, family, results.median)], colour)
        for (family, label), colour in zip(THROUGHPUT.items(), [BLUE, GREEN, ORANGE])
    ]
    return _chart(results, "Throughput of scalar calls", Axis("Threads", "{:,.0f}".format),
                  Axis("Million calls a second", "{:g}".format), lines)
