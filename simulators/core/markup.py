"""Converts between HTML bodies and the text that they show."""

import re
from html import escape, unescape


def text_of(html: str) -> str:
    lines = re.sub(r"(?i)<br\s*/?>|</(p|div|tr|li|h\d)>", "\n", html)
    cells = re.sub(r"(?i)</t[dh]>", "\t", re.sub(r"(?i)<style[^<>]*>[^<]*</style>", "", lines))
    return unescape(re.sub(r"</?[a-zA-Z][a-zA-Z0-9:-]*(\s[^<>]*)?/?>", "", cells)).strip()


def html_of(text: str) -> str:
    return "<div>" + escape(text, quote=False).replace("\n", "<br>") + "</div>"
