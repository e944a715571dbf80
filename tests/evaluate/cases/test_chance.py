import random
from math import comb

import pytest

from bot.evaluate.cases.chance import cases_to_rule_out, chance_of_fall, chance_of_gain, sign_test


@pytest.mark.parametrize(("fixed", "broken"), [(0, 1), (5, 0), (8, 2), (3, 9), (40, 31)])
@pytest.mark.parametrize("size", [1, 0.25])
def test_changes_of_one_size_get_the_sign_test(fixed, broken, size):
    differences = [size] * fixed + [-size] * broken + [0] * 7

    assert chance_of_gain(differences) == sign_test(fixed, broken)
    assert chance_of_gain([*differences, 1e-12]) == pytest.approx(sign_test(fixed, broken))


def test_many_small_gains_do_not_outweigh_a_few_large_losses():
    assert chance_of_gain([0.1] * 36 + [-0.9] * 4) > 0.5
    assert chance_of_gain([0.9] * 12 + [-0.1] * 28) < 0.04


@pytest.mark.parametrize(
    "draw",
    [
        lambda chance: chance.uniform(-1, 1),
        lambda chance: chance.choice([-0.4, -0.2, 0, 0, 0.2, 0.4]),
        lambda chance: -0.9 if chance.random() < 0.1 else 0.1,
    ],
)
def test_differences_with_a_mean_of_zero_rarely_show_a_gain(draw):
    chance = random.Random(0)
    found = [chance_of_gain([draw(chance) for _ in range(40)]) for _ in range(1000)]

    assert sum(p <= 0.04 for p in found) <= 40


@pytest.mark.parametrize("broken", [0, 1, 4])
def test_breaks_alone_get_the_exact_binomial_test_of_a_fall(broken):
    exact = sum(comb(100, n) * 0.05**n * 0.95 ** (100 - n) for n in range(broken + 1))

    assert chance_of_fall([-1] * broken + [0] * (100 - broken), 0.05) == pytest.approx(exact)


def test_fixes_make_up_for_breaks():
    assert chance_of_fall([-1] * 3 + [0] * 97, 0.05) > 0.04
    assert chance_of_fall([-1] * 3 + [1] * 6 + [0] * 91, 0.05) < 0.04


def test_it_takes_about_sixty_unchanged_cases_to_rule_out_a_fall_of_five_points():
    assert [cases_to_rule_out(0.05, level) for level in (0.05, 0.04)] == [59, 63]
    assert chance_of_fall([0] * 63, 0.05) <= 0.04 < chance_of_fall([0] * 62, 0.05)
