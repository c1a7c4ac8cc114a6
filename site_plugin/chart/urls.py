"""The addresses of pages. An address is a path from the chart's root that is valid on any host and file system."""

import hashlib
import re
from functools import lru_cache
from typing import NewType
from urllib.parse import quote

from memlint.analysis.anchors import slugify_heading
from memlint.model.records import Protocol

Address = NewType("Address", str)

HOME = Address("index.html")
PROTOCOLS = Address("protocols/index.html")
BRIEF = Address("brief/index.html")
CAPTURES = Address("captures/index.html")
HEALTH = Address("health/index.html")
JOURNAL = Address("journal/index.html")
TAGS = Address("tags/index.html")
MORE = Address("more.html")
# GitHub Pages drops names that start with a dot or an underscore.
_SAFE_SEGMENT = re.compile(r"(?!index$|.*\.html$)[^\W_][\w.-]{0,59}", re.IGNORECASE)


@lru_cache(maxsize=4096)
def _encode_segment(name: str) -> str:
    if _SAFE_SEGMENT.fullmatch(name):
        return name
    digest = hashlib.sha256(name.encode(errors="surrogatepass")).hexdigest()[:8]
    return f"{slugify_heading(name.replace('.', ' ')).strip('-_')[:40] or 'page'}~{digest}"


def _encode_path(path: str) -> str:
    return "/".join(map(_encode_segment, path.split("/")))


@lru_cache(maxsize=4096)
def get_file_address(path: str) -> Address:
    return Address(f"files/{_encode_path(path)}.html")


def get_directory_address(path: str) -> Address:
    return Address(f"files/{_encode_path(path)}/index.html" if path else "files/index.html")


def get_image_address(path: str) -> Address:
    stem, _, suffix = path.rpartition(".")
    return Address(f"images/{_encode_path(stem)}.{suffix}")


def get_attachment_address(path: str) -> Address:
    return Address(f"attachments/{_encode_path(path.rpartition('.')[0])}.pdf")


def get_tag_address(tag: str) -> Address:
    return Address(f"tags/{_encode_segment(tag)}.html")


def get_mechanism_address(mechanism_id: str) -> Address:
    return Address(f"mechanisms/{_encode_segment(mechanism_id)}.html")


def get_captures_address(facet: str, name: str) -> Address:
    return Address(f"captures/{_encode_segment(f'{facet}-{name}')}.html")


def get_part_address(first_address: Address, part_index: int) -> Address:
    """Return the address of part `part_index`, counted from 0, of the paginated page at `first_address`."""
    return Address(f"{first_address.removesuffix('.html')}~p{part_index + 1}.html") if part_index else first_address


def get_protocol_addresses(protocols: list[Protocol]) -> list[Address]:
    """Return an address for each of `protocols`, derived from its rule, so that adding one moves no other."""
    addresses: dict[Address, None] = {}
    for protocol in protocols:
        name = slugify_heading(protocol.rule).strip("-_")[:50] or "protocol"
        address, suffix_number = Address(f"protocols/{_encode_segment(name)}.html"), 1
        while address in addresses:
            suffix_number += 1
            address = Address(f"protocols/{_encode_segment(f'{name}-{suffix_number}')}.html")
        addresses[address] = None
    return list(addresses)


_quote_address = lru_cache(maxsize=8192)(quote)


def build_url(page_address: Address, target_address: Address, anchor: str = "") -> str:
    """Return a relative URL, so that the chart works under any prefix and from the file system."""
    return (
        "../" * page_address.count("/")
        + _quote_address(target_address)
        + (f"#{quote(anchor, errors='replace')}" if anchor else "")
    )
