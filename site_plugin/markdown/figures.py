"""Renders formulas and Mermaid diagrams. A subprocess converts them, so that none can crash or stall a build."""

import atexit
import json
import os
import re
import subprocess
import sys
from contextlib import suppress
from functools import lru_cache
from html import escape
from pathlib import Path
from typing import Literal, NamedTuple

from site_plugin.markdown.images import encode_svg_url

type FigureKind = Literal["inline", "block", "diagram"]

_TIMEOUT_SECONDS = 3  # of CPU time, for one figure
_NOTE_TIMEOUT_SECONDS = 10  # of CPU time, for all figures of a page
_MAX_SOURCE_LENGTH = 20_000
_LONG_FORMULA_LENGTH = 30  # characters of source: a longer inline formula may be wider than a phone
_MIN_DIAGRAM_SCALE = 0.6  # a diagram scrolls rather than shrink further
_VIEW_BOX_WIDTH = re.compile(r'<svg[^>]* viewBox="\S+ \S+ ([\d.]+)')


class _Conversion(NamedTuple):
    output: str
    error: str
    cpu_seconds: float


_workers: dict[int, subprocess.Popen[str]] = {}  # by process id, since a forked process needs its own


@atexit.register
def _stop_worker() -> None:
    if worker := _workers.pop(os.getpid(), None):
        with suppress(OSError), worker:
            worker.kill()


def _get_worker() -> subprocess.Popen[str]:
    if os.getpid() not in _workers:
        # -P keeps the script's directory, whose modules have names such as `parser`, off the import path.
        command = [sys.executable, "-P", str(Path(__file__).with_name("figure_worker.py")), str(_TIMEOUT_SECONDS)]
        _workers[os.getpid()] = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
        )
    return _workers[os.getpid()]


@lru_cache(maxsize=2048)
def _convert_figure(kind: FigureKind, source: str) -> _Conversion:
    worker = _get_worker()
    assert worker.stdin and worker.stdout
    try:
        print(json.dumps([kind, source]), file=worker.stdin, flush=True)
        return _Conversion(*json.loads(worker.stdout.readline()))
    except OSError, ValueError:
        _stop_worker()
        return _Conversion("", "it takes too much time or memory", _TIMEOUT_SECONDS)


class FigureRenderer:
    """Renders the figures of one page. Their sources must be redacted already."""

    def __init__(self) -> None:
        self._cpu_seconds = 0.0

    def _get_conversion(self, kind: FigureKind, source: str) -> _Conversion:
        if len(source) > _MAX_SOURCE_LENGTH:
            return _Conversion("", f"it is over {_MAX_SOURCE_LENGTH:,} characters long", 0)
        if self._cpu_seconds >= _NOTE_TIMEOUT_SECONDS:
            return _Conversion("", f"this page's figures take over {_NOTE_TIMEOUT_SECONDS} seconds", 0)
        conversion = _convert_figure(kind, source)
        self._cpu_seconds += conversion.cpu_seconds
        return conversion

    def render_formula(self, source: str, is_block: bool) -> str:
        """Return the TeX `source` as MathML, or else as code with the reason."""
        mathml, error, _ = self._get_conversion("block" if is_block else "inline", source)
        if error:
            reason = f'<span class="render-error">Formula not drawn: {escape(error)}</span>'
            return f"<code>{escape(source.strip())}</code> {reason}"
        if is_block:
            return f'<span class="formula">{mathml}</span>'
        return f'<span class="formula inline">{mathml}</span>' if len(source) > _LONG_FORMULA_LENGTH else mathml

    def render_diagram(self, source: str, source_html: str) -> str:
        """Return the Mermaid `source` as an image, in which no script runs and no URL loads, with `source_html`."""
        svg_text, error, _ = self._get_conversion("diagram", source)
        if error:
            return f'{source_html}<p class="render-error">Diagram not drawn: {escape(error)}</p>'
        view_box = _VIEW_BOX_WIDTH.search(svg_text)
        width = round(float(view_box[1])) if view_box else 600
        style = f"min-width:{round(width * _MIN_DIAGRAM_SCALE)}px"
        image = f'<img src="{encode_svg_url(svg_text)}" alt="Diagram" width="{width}" style="{style}">'
        return (
            f'<div class="diagram"><div class="scroll" tabindex="0">{image}</div>'
            f"<details><summary>Source</summary>{source_html}</details></div>"
        )
