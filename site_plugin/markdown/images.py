"""Prepares images for publishing, without their location, camera and author metadata."""

import base64
from io import BytesIO
from typing import Any

from memlint.util.errors import UnreadableError

_FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "AVIF")
_ORIENTATION_TAG = 0x0112
_RENDERING_KEYS = frozenset({"transparency", "icc_profile", "duration", "loop", "background"})
_ALLOWED_KEYS = _RENDERING_KEYS | {
    *("dpi", "gamma", "aspect", "srgb", "chromaticity", "interlace", "version", "extension", "timestamp"),
    *("jfif", "jfif_version", "jfif_unit", "jfif_density", "progressive", "progression", "adobe", "adobe_transform"),
}
_ALLOWED_SEGMENTS = (b"JFIF", b"ICC_PROFILE", b"Adobe\0")


def _encode_without_metadata(data: bytes) -> bytes:
    from PIL import Image

    with Image.open(BytesIO(data), formats=_FORMATS) as image:
        if image.format == "PNG":
            image.load()  # Text chunks may follow the pixel data.
        segments = (content for _, content in getattr(image, "applist", ()))
        if _ALLOWED_KEYS.issuperset(image.info) and all(content.startswith(_ALLOWED_SEGMENTS) for content in segments):
            return data
        # Without the orientation tag, a phone photo is displayed rotated.
        exif = Image.Exif()
        if isinstance(orientation := image.getexif().get(_ORIENTATION_TAG), int):
            exif[_ORIENTATION_TAG] = orientation
        image.info = {key: value for key, value in image.info.items() if key in _RENDERING_KEYS}
        options: dict[str, Any] = {"quality": "keep" if image.format == "JPEG" else 90, "comment": b"", "xmp": b""}
        options |= {"exif": exif.tobytes() if exif else b"", "icc_profile": image.info.get("icc_profile")}
        # An MPO is a JPEG with further pictures, which no browser shows.
        image_format = "JPEG" if image.format == "MPO" else image.format
        image.save(
            output := BytesIO(),
            image_format,
            save_all=image_format != "JPEG" and getattr(image, "is_animated", False),
            **options,
        )
        return output.getvalue()


def strip_metadata(data: bytes) -> bytes:
    """Return the image `data` without metadata. Raise if it cannot be decoded, since it may contain anything."""
    try:
        return _encode_without_metadata(data)
    except Exception as error:  # Pillow's decoders raise errors of many kinds.
        raise UnreadableError("is not an image", "Save it again as PNG or JPEG.") from error


def encode_svg_url(svg_text: str) -> str:
    """Return a data URL. As a file of its own, an SVG could be opened as a page, and there its scripts would run."""
    return f"data:image/svg+xml;base64,{base64.b64encode(svg_text.encode(errors='replace')).decode()}"
