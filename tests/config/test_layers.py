import pytest

from bot.config.layers import options_for
from bot.config.loader import parse_config
from bot.target.protection import Protection

PATHS = ("a/held", "a/open", "b/held", "b/open")


@pytest.mark.parametrize(
    ("top", "other", "own", "shown"),
    [
        ("[a/]", "[]", "[b/held]", ["b/open"]),
        ("[]", "[a/*, '!a/open']", "[b/held]", ["a/open", "b/open"]),
        ("[]", "[a/open]", "[b/*, '!open']", ["a/held", "b/open"]),
        ("[]", "[a/*, '!held']", "[b/*, '!b/open']", ["b/open"]),
    ],
)
def test_no_profile_shows_what_another_holds_out(top, other, own, shown):
    profiles = f"{{other: {{holdout_paths: {other}}}, own: {{holdout_paths: {own}}}}}"
    config = parse_config(f"holdout_paths: {top}\nprofiles: {profiles}".encode(), "simmer.yml")

    protection = Protection(options_for(config, "own"))

    assert [path for path in PATHS if not protection.hides(path)] == shown
