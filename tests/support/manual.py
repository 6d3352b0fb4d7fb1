"""Reads the steps of a page of the manual."""

import re

BLOCK = re.compile(r"^```(\w+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def steps(page):
    """A block that begins with a path in a comment is a file; `sh` and `python` blocks are run; the rest is shown."""
    for language, text in BLOCK.findall(page.read_text()):
        if path := re.match(r"# ([\w/]+\.\w+)\n", text):
            yield path[1], text
        elif language in ("sh", "python"):
            yield language, text
