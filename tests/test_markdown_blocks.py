import random

from markdown_it import MarkdownIt

from bot.markdown_blocks import read_blocks

MARKERS = ["", "", "", "> ", ">", "- ", "* ", "1. ", "2) ", "  ", " "]
LINES = ["", "", "a", "# h", "```", "~~~~", "```py", "---", "===", "<!--", "-->", "<div>", "-"]
KINDS = {"paragraph_open": "paragraph", "heading_open": "heading", "fence": "fence"}


def test_blocks_start_where_markdown_it_says():
    chance, library = random.Random(1), MarkdownIt().disable("inline")
    for _ in range(1_500):
        lines = [chance.choice(MARKERS) + chance.choice(LINES) for _ in range(chance.randint(1, 8))]
        tokens = library.parse("\n".join(lines))

        found = [(b.kind, b.start) for b in read_blocks(lines) if b.kind in KINDS.values()]

        assert found == [(KINDS[t.type], t.map[0]) for t in tokens if t.type in KINDS], lines
