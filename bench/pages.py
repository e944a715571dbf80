"""What a pull request that changes three sections of a page sends to the model."""

from collections.abc import Iterator

from bench.rig import Rig, Row, weak_prose

# What release 0.1.0 (commit 3f313fb) sends for the same pull request, and the share allowed.
RELEASED = {15_000: (798_247, 70), 150_000: (5_380_631, 25)}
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
    for size, (released, share) in RELEASED.items():
        what = f"Three sections of a {size // 1000} KB page: sent, of release 0.1.0's"
        yield Row(what, 100 * bytes_sent(rig, size) / released, share, "%")
