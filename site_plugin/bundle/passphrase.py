"""The passphrase of a locked chart. It must be strong, since anyone can download the chart and guess offline."""

import os
import secrets
import unicodedata

from memlint.util.errors import InvalidArgumentError

PASSPHRASE_VARIABLE = "MEMLINT_PASSPHRASE"
_ALPHABET = "abcdefghjkmnpqrstuvwxyz23456789"  # without the ones that look alike
_MIN_GUESSES = 10**16
_MAX_SCORED_LENGTH = 72  # zxcvbn refuses more
_WELL_KNOWN_PASSPHRASE = "correcthorsebatterystaple"
_HELP_TEXT = "Run memlint site passphrase to generate a strong one, and keep it in a password manager."


def generate_passphrase() -> str:
    """Return a random passphrase with about 119 bits of entropy."""
    return "-".join("".join(secrets.choice(_ALPHABET) for _ in range(4)) for _ in range(6))


def read_passphrase() -> str:
    """Return the normalized value of `PASSPHRASE_VARIABLE`. Raise if it is missing, unprintable or weak."""
    from zxcvbn import zxcvbn  # Its word lists are slow to load, and an unlocked build needs none.

    # As lock.js does: keyboards compose letters differently, and a pasted secret often ends in a line break.
    passphrase = unicodedata.normalize("NFKC", os.environ.get(PASSPHRASE_VARIABLE, "")).strip()
    if not passphrase:
        raise InvalidArgumentError(f"A locked chart needs a passphrase in {PASSPHRASE_VARIABLE}. {_HELP_TEXT}")
    if not passphrase.isprintable():
        raise InvalidArgumentError(
            f"{PASSPHRASE_VARIABLE} contains a character that cannot be typed into the unlock form. {_HELP_TEXT}"
        )
    is_well_known = "".join(filter(str.isalpha, passphrase.lower())) == _WELL_KNOWN_PASSPHRASE
    if is_well_known or zxcvbn(passphrase[:_MAX_SCORED_LENGTH])["guesses"] < _MIN_GUESSES:
        raise InvalidArgumentError(
            f"The passphrase in {PASSPHRASE_VARIABLE} is too weak: it could be guessed offline. {_HELP_TEXT}"
        )
    return passphrase
