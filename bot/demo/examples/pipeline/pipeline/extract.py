"""Finds the names of products in a note."""

import re
from configparser import ConfigParser


def extract(note: str) -> list[str]:
    parser = ConfigParser()
    parser.read("settings.ini")
    settings = parser["extract"]
    words = re.findall(r"\w+", note)[settings.getboolean("skip_first_word") :]
    return [w for w in words if w[0].isupper() and len(w) >= settings.getint("min_length")]
