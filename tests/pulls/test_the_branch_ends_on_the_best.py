from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.support.people import Page
from tests.support.script import CONFIG, SEED, Script, edits, iteration_of

scores = st.tuples(*[st.integers(1, 9)] * 3)


@settings(max_examples=8, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(scores, st.booleans()), min_size=2, max_size=4))
def test_for_any_scores_and_gates_the_run_branch_ends_on_the_best_tree(installed, model, table):
    failing = "|".join(["none", *(str(n) for n, (_, passes) in enumerate(table) if not passes)])
    gate = f"case $SIMMER_ITERATION in {failing}) exit 1;; esac"
    config = f"{CONFIG}iterations: {len(table) - 1}\nconfirm: false\nevaluator: {gate}"
    page = Page.open(installed, {"app/0.md": SEED}, config)
    script = Script(model, {n: scores for n, (scores, _) in enumerate(table)})
    script.instead(
        "submit_candidate",
        lambda q: edits((f"app/{iteration_of(q)}.md", "", f"change {iteration_of(q)}\n")),
    )

    page.ask("/simmer app/")

    ranks = [(passes, sum(scores)) for scores, passes in table]
    kept = [n for n, rank in enumerate(ranks) if all(rank > earlier for earlier in ranks[:n])]
    assert page.record()["best"] == kept[-1]
    for ref in (page.run_ref(), page.pull.ref):
        assert [p for p in page.paths(ref) if p.startswith("app/")] == [f"app/{n}.md" for n in kept]
