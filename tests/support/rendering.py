"""What GitHub's own Markdown renderer makes of a comment."""

import re
from html.parser import HTMLParser

import cmarkgfm
from cmarkgfm.cmark import Options


class Rendered(HTMLParser):
    def __init__(self, markdown):
        super().__init__()
        self.tags, self.links, self.live_text, self._in_code = [], [], "", 0
        self.html = cmarkgfm.github_flavored_markdown_to_html(markdown, Options.CMARK_OPT_UNSAFE)
        self.feed(self.html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name in ("href", "src")]
        self._in_code += tag == "code"

    def handle_endtag(self, tag):
        self.tags.append(f"/{tag}")
        self._in_code -= tag == "code"
        self.live_text += " "

    def handle_data(self, text):
        self.live_text += "" if self._in_code else text

    @property
    def pings(self):
        return re.findall(r"@\w+|#\d+", self.live_text)
