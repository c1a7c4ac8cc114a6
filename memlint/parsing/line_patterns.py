"""Line patterns that parsers and writers share, so that a writer need not import a parser."""

import re

from memlint.model.records import JOURNAL_ROLES
from memlint.parsing.encoding import compile_lazy_pattern

_GAP = r"(?:[\s|·•—–:：]|-(?!\d))*"  # a minus sign belongs to the text
CAPTURE = compile_lazy_pattern(
    rf"(?:[\[(*_`]*(?P<date>\d{{4}}-\d\d?-\d\d?)(?:[ T]\d\d:\d\d)?[\])*_`]*{_GAP})?"
    rf"(?:(?P<open>[\[*_`#]*)(?P<type>[^\W\d_]+)(?P<close>[\]*_`:]*)(?P<gap>{_GAP}))?"
    rf"(?:[(\[](?P<domain>[^()\[\]]{{1,40}})[)\]](?!\(){_GAP}|(?P<cell>[\w-]{{1,40}}) [|·] )?(?P<text>.*)"
)
_ROLE = rf"(?:{'|'.join(JOURNAL_ROLES)})"
HEADER = compile_lazy_pattern(rf"### +((?:[01]\d|2[0-3]):[0-5]\d) *\| *({_ROLE})(?![a-z]).*", re.IGNORECASE)
# What was meant as a header: a heading with a time and a bar, a time and a role, or a bar and a role.
NEAR_HEADER = compile_lazy_pattern(
    rf"#{{2,4}} *(?:\d\d?[:.]?\d\d(?::\d\d)? ?(?:[ap]m)? *(?:\||\W*{_ROLE}\W*$|$)|[^|]{{0,24}}\| *{_ROLE}\W*$)",
    re.IGNORECASE,
)
FENCE = compile_lazy_pattern(r" {0,3}(`{3,}(?=[^`]*$)|~{3,})(.*)")
