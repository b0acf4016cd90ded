"""The code that identifies a sheet.

It has only consonants, so that no spreadsheet takes it for a number or a date. Its last letter is a
checksum, so that one mistyped letter, or two swapped neighbours, never give another sheet's code.
"""

import unicodedata

_ALPHABET = "BCDFGHJKMNPQRSTVWXZ"  # The checksum needs a prime length.
_LENGTH = 6


def format_code(seed: int) -> str:
    """Return the code for the random number `seed`."""
    base = len(_ALPHABET)
    digits = [seed // base**position % base for position in range(_LENGTH - 1)]
    checksum = sum(weight * digit for weight, digit in enumerate(digits, 1)) % base
    return "".join(_ALPHABET[digit] for digit in [*digits, checksum])


def normalize_code(text: str) -> str:
    """Return a typed code in capitals, without spaces and punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text).upper()))
