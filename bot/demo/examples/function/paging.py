def pages(items: list, size: int) -> list[list]:
    """Split `items` into pages of `size`. The last page may be shorter."""
    if size < 1:
        raise ValueError("size must be at least 1")
    return [items[start : start + size] for start in range(0, len(items) - 1, size)]
