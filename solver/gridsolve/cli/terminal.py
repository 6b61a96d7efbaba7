"""Results go to standard output, and progress to standard error."""

import json
import math
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, ClassVar, Self, TypeVar

import gridsolve
from gridsolve.cli import render
from gridsolve.cli.streams import unescaped
from gridsolve.core.amounts import format_bytes
from gridsolve.core.text import counted, escaped

Result = TypeVar("Result")

_LOG_SECONDS = 10
_NODES_LOG_SECONDS = 60
_LAYERS_SHOWN, _NODES_SHOWN = 40, 16


class Terminal:
    has_seen_progress: ClassVar[bool] = False
    """Whether any run of this process has got under way."""

    def __init__(self, as_json: bool) -> None:
        self._as_json = as_json
        self._live: Any = None
        self._logged = time.monotonic() - _LOG_SECONDS + 2
        self._nodes_logged, self._nodes = 0.0, set[str]()
        self._lock = threading.Lock()
        self._verdict: str | None = None
        """The first line of the next result, if that has been printed ahead of the rest."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._clear()

    def print(self, result: Result, in_words: Callable[[Result], str] | str) -> None:
        self._clear()
        if self._as_json:
            print(json.dumps(gridsolve.to_json(result)), flush=True)
        else:
            text = in_words if isinstance(in_words, str) else in_words(result)
            print(text.removeprefix(f"{self._verdict}\n") if self._verdict else text, flush=True)
        self._verdict = None

    def print_all(
        self, results: Sequence[Result], in_words: Callable[[Sequence[Result]], str]
    ) -> None:
        if self._as_json:
            for result in results:
                self.print(result, str)
        elif results:
            self.print(results, in_words)

    def remark(self, text: str) -> None:
        self._clear()
        print(text, file=sys.stderr if self._as_json else sys.stdout, flush=True)

    def progress(self, report: "gridsolve.Progress") -> None:
        """Show a live display on a terminal, and elsewhere a line now and then.

        If the stream is lost, the run goes on.
        """
        Terminal.has_seen_progress = True
        with self._lock, suppress(OSError):
            if report.verdict and not self._verdict:
                self._verdict = report.verdict
                self.remark(report.verdict)
            if sys.stderr.isatty():
                self._draw(report)
            elif time.monotonic() - self._logged > _LOG_SECONDS:
                self._log(report)

    def _log(self, report: "gridsolve.Progress") -> None:
        """Write a line of progress.

        On a cluster it begins with the time. Each node then has a line too, once a minute and
        whenever one comes or goes.
        """
        self._logged = time.monotonic()
        lines = [_progress_in_words(report)]
        names = {node.name for node in report.nodes if node.workers}
        if names != self._nodes or self._logged - self._nodes_logged > _NODES_LOG_SECONDS:
            lines += [f"  {name}: gone" for name in sorted(self._nodes - names)]
            lines += _nodes_in_words(report)
            self._nodes_logged, self._nodes = self._logged, names
        stamp = time.strftime("%F %T ") if report.nodes else ""
        print(stamp + "\n".join(lines), file=sys.stderr, flush=True)

    def _draw(self, report: "gridsolve.Progress") -> None:
        from rich.console import Console, Group
        from rich.live import Live
        from rich.progress_bar import ProgressBar
        from rich.text import Text

        if self._live is None:
            console = Console(file=unescaped(sys.stderr))
            self._live = Live(
                console=console,
                transient=True,
                auto_refresh=False,
                redirect_stdout=False,
                redirect_stderr=False,
            )
            self._live.start()
        rows: list[Any] = [
            Text(escaped(_progress_in_words(report))),
            ProgressBar(report.total or None, report.done, width=60),
            Text(),
        ]
        if 1 < len(report.layers) <= _LAYERS_SHOWN:
            levels = "".join(_bar_of(done, known) for _, done, known in report.layers)
            rows[-1] = Text(f"\nlayers {levels}", style="cyan")
        nodes = _nodes_in_words(report)
        if len(nodes) > _NODES_SHOWN:
            nodes[_NODES_SHOWN:] = [f"  and {len(nodes) - _NODES_SHOWN} more"]
        rows += [Text(escaped(line), style="dim") for line in nodes]
        self._live.update(Group(*rows), refresh=True)

    def _clear(self) -> None:
        if self._live is not None:
            with suppress(OSError):
                self._live.stop()
            self._live = None


def _bar_of(done: int, known: int) -> str:
    """Draw how many of a layer's shards are done, as one character."""
    if done == known:
        return "█"
    return "·▁▂▃▄▅▆▇"[math.ceil(7 * done / known)]


def _progress_in_words(report: "gridsolve.Progress") -> str:
    show = format_bytes if report.unit == "bytes" else render.amount
    unit = "" if report.unit == "bytes" else f" {report.unit}"
    about = "about " if report.phase in ("discovering", "proving", "writing") else ""
    total = f" of {about}{show(report.total)}" if report.total else ""
    parts = [f"{show(report.done)}{total}{unit}"]
    if report.layers:
        finished = sum(done == known for _, done, known in report.layers)
        parts.insert(0, f"{finished} of {counted(len(report.layers), 'layer')} done")
    if report.rate:
        parts.append(f"{show(report.rate)}/s")
    if report.seconds_left:
        parts.append(f"{render.duration(report.seconds_left)} left")
    if workers := sum(node.workers for node in report.nodes):
        busy = sum(node.busy for node in report.nodes)
        parts.append(
            f"{busy} of {counted(workers, 'worker')} busy on {counted(len(report.nodes), 'node')}"
        )
    elif report.nodes:
        parts.append("waiting for a node with free cores and enough memory")
    doing = f"{report.phase} {report.question}" if report.question else report.phase
    return f"{report.name}: {doing}, {', '.join(parts)}"


def _nodes_in_words(report: "gridsolve.Progress") -> list[str]:
    lines = []
    for node in sorted(report.nodes, key=lambda node: node.name):
        if node.workers:
            parts = [
                f"{node.busy} of {counted(node.workers, 'worker')} busy",
                f"{counted(node.tasks_done, 'task')} done",
                f"{format_bytes(node.cache_bytes)} of cache each",
            ]
            if node.busy:
                parts.append(f"the oldest task {render.duration(node.longest_seconds)}")
            lines.append(f"  {node.name}: {', '.join(parts)}")
    return lines
