from random import Random

import pytest
from rich.console import Console

from bot.report.blocks import Difference, Fold, Item, Listed, Paragraph, Verbatim
from bot.report.markdown import as_markdown
from bot.terminal.display import report
from tests.support.rendering import Rendered

LIVE = "@name #12 <img src=x> [red]x[/red] ``` "


def lines(count, text="a line"):
    return "".join(f"{text} {n}\n" for n in range(count))


def any_block(chance):
    size = chance.choice((1, 30, 3_000))
    block = chance.choice(
        [
            Paragraph(LIVE),
            Listed(LIVE, [Item(LIVE * 9, LIVE, {LIVE: LIVE})] * (size // 10)),
            Verbatim(lines(size, LIVE), "a.mermaid"),
            Difference({"a.py": ""}, {"a.py": lines(size, LIVE)}),
        ]
    )
    return Fold("A fold", [block], chance.random() < 0.5) if chance.random() < 0.3 else block


@pytest.mark.parametrize("seed", range(8))
def test_any_report_fits_keeps_its_ends_and_stays_text(seed):
    chance = Random(seed)
    blocks = [any_block(chance) for _ in range(chance.randint(1, 10))]

    written = as_markdown(Paragraph("First", "heading"), *blocks, Paragraph("Last"), room=20_000)

    assert len(written) <= 21_000
    assert written.startswith("### First") and written.endswith("\nLast")
    assert (Rendered(written).pings, "img" in Rendered(written).tags) == ([], False)


def test_an_extra_gives_way_to_the_text_that_it_is_about():
    text = lines(1_500)
    extra = Fold("The change", [Difference({"a.py": ""}, {"a.py": lines(1_000)})])

    written = as_markdown(Verbatim(text), extra, room=20_000)

    assert text in written
    assert "The diff is cut here" in written


def test_long_variants_share_the_room():
    drafts = [Difference({"a.py": ""}, {"a.py": lines(3_000, name)}) for name in "ABC"]

    written = as_markdown(*(Fold("Variant", [it], is_extra=False) for it in drafts), room=20_000)

    assert all(f"+{name} 500\n" in written for name in "ABC")


def test_a_terminal_leaves_out_extras_and_reads_no_markup():
    console = Console(record=True, width=200)

    report(console, Fold("Shown", [Paragraph(LIVE)], False), Fold("Extra", [Paragraph("unsaid")]))

    assert console.export_text().split() == ["Shown", *LIVE.split()]
