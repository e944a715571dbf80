from bot.evaluate.cases.split import canonical_input, is_held_back, share_held_back

INPUTS = [f"request {number}\nsecond line" for number in range(3000)]


def held(share, texts=INPUTS):
    return {index for index, text in enumerate(texts) if is_held_back(text, share)}


def test_a_third_is_held_back_from_45_cases_on():
    assert (share_held_back(44), share_held_back(45)) == (0, 1 / 3)
    assert 930 < len(held(1 / 3)) < 1070


def test_a_larger_share_only_adds_cases():
    assert held(0) == set()
    assert held(0.2) < held(0.5)


def test_line_ends_and_outer_space_do_not_move_a_case():
    assert held(0.5, [f" {text}\n".replace("\n", "\r\n") for text in INPUTS]) == held(0.5)


def test_the_order_of_variables_does_not_matter():
    assert canonical_input({"a": "1", "b": "2 "}) == canonical_input({"b": "2", "A": "1"})
    assert canonical_input({"a": "1", "b": "2"}) != canonical_input({"a": "2", "b": "1"})
    assert canonical_input({"input": " hello\r\n"}) == "hello"
