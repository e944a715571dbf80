"""What a pull request that changes three sections of a page sends to the model."""

from collections.abc import Iterator

from bench.rig import Rig, Row, weak_prose

# For each size of page, the most kilobytes that may be sent.
TARGETS = {15_000: 559, 150_000: 1_345}
_SOUND = "Step {n}.{line} installs one part of the tool, and says how to check that it works.\n"


def page(size: int, changed: bool) -> str:
    """Sections of about 750 bytes. The change adds a weak paragraph to three of them."""
    count = size // 750
    edited = {count // 4, count // 2, 3 * count // 4} if changed else set()
    weak = weak_prose(1000).split("\n\n", 2)[2].partition("## ")[0]
    return "".join(
        f"## Part {n}\n\n"
        + "".join(_SOUND.format(n=n, line=line) for line in range(9))
        + (f"\n{weak.strip()}\n\nThat is part {n}.\n" if n in edited else "\nThat is all.\n")
        + "\n"
        for n in range(count)
    )


def bytes_sent(rig: Rig, size: int) -> int:
    repository = rig.github.create_repository({"page.md": page(size, changed=False)})
    rig.run(repository.open_pull({"page.md": page(size, changed=True)}))
    return sum(exchange.size for exchange in rig.model.exchanges)


def changed_pages(rig: Rig) -> Iterator[Row]:
    for size, kilobytes in TARGETS.items():
        what = f"Three sections of a {size // 1000} KB page: sent"
        yield Row(what, bytes_sent(rig, size) / 1000, kilobytes, "KB")
