"""A script that converts formulas to MathML and Mermaid diagrams to SVG. figures.py runs it as a subprocess.

It reads a JSON `[kind, source]` from each line of stdin, and writes `[output, error, cpu_seconds]`. A conversion that
exceeds the timeout in `sys.argv[1]`, or the memory limit, ends the process.
"""

import faulthandler
import json
import re
import signal
import sys
import time
from html import escape, unescape
from xml.etree.ElementTree import Element

_MAX_MEMORY_BYTES = 2**30
_MAX_OUTPUT_LENGTH = 2_000_000
MATHML_TAGS = frozenset(
    {"math", "menclose", "mfrac", "mi", "mn", "mo", "mover", "mpadded", "mphantom", "mroot", "mrow", "mspace", "msqrt"}
    | {"mstyle", "msub", "msubsup", "msup", "mtable", "mtd", "mtext", "mtr", "munder", "munderover"}
)
MATHML_ATTRIBUTES = frozenset(
    {"accent", "columnalign", "depth", "display", "displaystyle", "fence", "form", "height", "largeop", "linethickness"}
    | {"lspace", "mathcolor", "mathsize", "mathvariant", "maxsize", "minsize", "movablelimits", "notation", "rspace"}
    | {"scriptlevel", "stretchy", "width"}
)
_ARGUMENT_COUNTS = {"mfrac": 2, "mroot": 2, "msub": 2, "msup": 2, "msubsup": 3}
# latex2mathml lacks these environments and commands. Each maps to one with the same layout.
_SUBSTITUTIONS = (
    (r"\\(begin|end)\{(?:aligned|eqnarray\*?)\}", r"\\\1{align*}"),
    (r"\\(begin|end)\{(?:gathered|gather\*?|multline\*?)\}", r"\\\1{matrix}"),
    (r"\\(?:begin|end)\{equation\*?\}|\\label\{[^{}]*\}|\\(?:nonumber|notag)\b", ""),
    (r"\\bm\b", r"\\boldsymbol"),
    (r"\\operatorname\*", r"\\operatorname"),
    (r"\\arg\s*\\?(min|max)(?![a-z])", r"\\operatorname{arg\1}"),
    (r"\\arg(?![a-z])", r"\\operatorname{arg}"),
)
_SCALED_BRACKETS = frozenset("()[]{}|‖⟨⟩⌊⌋⌈⌉/")


def _serialize_mathml(element: Element) -> str:
    """Return `element` with only the allowed tags and attributes. latex2mathml's own serializer escapes nothing."""
    tag, text = element.tag if element.tag in MATHML_TAGS else "mrow", unescape(element.text or "")
    if tag == "mi" and re.fullmatch(r"\\[a-zA-Z]+", text):
        raise ValueError(f"unknown command {text}")
    if len(element) < _ARGUMENT_COUNTS.get(tag, 0):
        raise ValueError("a command lacks an argument")
    values = {name: value for name, value in element.attrib.items() if name in MATHML_ATTRIBUTES}
    if tag == "mo" and text in _SCALED_BRACKETS and not element.attrib:
        values["stretchy"] = "false"  # TeX scales a bracket only after \left or \right.
    attributes = "".join(f' {name}="{escape(value)}"' for name, value in values.items())
    return f"<{tag}{attributes}>{escape(text)}{''.join(map(_serialize_mathml, element))}</{tag}>"


def _convert_formula(source: str, display: str) -> str:
    from latex2mathml.converter import convert_to_element

    unescaped_source = re.sub(r"\\.|%.*", "", source)
    if unescaped_source.count("{") != unescaped_source.count("}"):
        raise ValueError("its braces do not match")
    for pattern, replacement in _SUBSTITUTIONS:
        source = re.sub(pattern, replacement, source)
    if "\\\\" in source and "\\begin" not in source and "\\substack" not in source:
        source = rf"\begin{{matrix}}{source}\end{{matrix}}"  # Browsers do not break lines in MathML.
    return _serialize_mathml(convert_to_element(source, display=display))


def _convert_diagram(source: str) -> str:
    import mmdr

    return str(mmdr.render(source).svg())


def _convert_figure(kind: str, source: str) -> tuple[str, str]:
    """Return the output and the error message, one of which is ""."""
    try:
        output = _convert_diagram(source) if kind == "diagram" else _convert_formula(source, kind)
    except Exception as error:
        # Most of latex2mathml's errors have only a type, such as DoubleSubscriptsError.
        type_words = re.sub(r"(?<=.)(?=[A-Z])", " ", type(error).__name__.removesuffix("Error")).lower()
        return "", " ".join(str(error).split())[:300] or type_words
    return (output, "") if len(output) <= _MAX_OUTPUT_LENGTH else ("", "the result is too large")


def _set_timeout(seconds: float) -> None:
    """End the process after `seconds`, even inside native code. 0 cancels the timeout."""
    if sys.platform != "win32":
        signal.setitimer(signal.ITIMER_PROF, seconds)  # CPU time, so that a busy machine gives the same result.
    elif seconds:
        faulthandler.dump_traceback_later(seconds, exit=True)
    else:
        faulthandler.cancel_dump_traceback_later()


def main() -> None:
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        if resource.getrlimit(resource.RLIMIT_DATA)[1] == resource.RLIM_INFINITY:
            resource.setrlimit(resource.RLIMIT_DATA, (_MAX_MEMORY_BYTES, _MAX_MEMORY_BYTES))
    for line in sys.stdin:
        start_time = time.process_time()
        _set_timeout(float(sys.argv[1]))
        result = _convert_figure(*json.loads(line))
        _set_timeout(0)
        print(json.dumps([*result, time.process_time() - start_time]), flush=True)


if __name__ == "__main__":
    main()
