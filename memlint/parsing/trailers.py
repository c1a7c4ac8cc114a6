"""Reads the trailers of a commit message."""

import re

# git reads only the last paragraph. Agents set trailers apart with blank lines, so any unindented line counts.
_TRAILER = re.compile(r"(?m)^([A-Za-z][A-Za-z-]{1,40}) ?:[ \t]*(.*)$")
_SCISSORS = re.compile(r"(?m)^\S+ -{24} >8 -{24}$")


def read_trailers(message: str) -> dict[str, list[str]]:
    """Return the values in `message` by lower-case key. The subject line has no trailers."""
    body = _SCISSORS.split(message.replace("\r\n", "\n").lstrip("\ufeff\n"), maxsplit=1)[0].partition("\n")[2]
    trailers: dict[str, list[str]] = {}
    for key, value in _TRAILER.findall(body):
        trailers.setdefault(key.lower(), []).append(value.strip())
    return trailers


def names_path(values: list[str], path: str, prefix: str) -> bool:
    """Return whether one of `values` names `path`, with or without `prefix`. A remark may follow the name."""
    pattern = rf"(?:^|[\s,`\"'])(?:\./)?(?:{re.escape(prefix)})?{re.escape(path)}(?:$|[\s,;:`\"'#])"
    return any(re.search(pattern, value.replace("\\", "/")) for value in values)
