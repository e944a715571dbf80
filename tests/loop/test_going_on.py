"""`more` from a head that ranking would not have chosen, or that an earlier release measured."""

from dataclasses import replace
from pathlib import Path

from bench.in_process_model import InProcessModel
from bench.simulation import PATH, World, play
from bot.concurrency import Halt
from bot.git.local_tree import LocalTree
from bot.loop import engine
from bot.loop.stop_rules import lands_by_itself
from bot.loop.wiring import Host, RunControl, wire
from bot.measures.metric import Metric
from bot.model.meter import OutOfBudget
from bot.run.continuation import continued
from bot.sandbox.finished import Finished
from bot.settings import Settings
from bot.target.boundary import Boundary
from bot.target.protection import Protection


def go_on(run, world):
    boundary = Boundary(
        LocalTree(Path(), ()), Protection(run.options), run.original, [PATH], (), (), {}
    )
    host = Host(
        settings=Settings(),
        environ={},
        transport=lambda: InProcessModel(world.answer),
        scratch=Path(),
    )
    return engine.play(
        run, wire(run, boundary, host, RunControl(Halt(), lambda _: None), Path(), world)
    )


def test_a_chosen_candidate_below_the_seed_can_be_refined_but_does_not_land_unconfirmed():
    world = World(lambda version, *_: {0: 8, 1: 3}.get(version, 5))
    run = play(world, iterations=1, confirm=False)

    run = go_on(continued(run, 1, start=run.candidate("1"), baseline=run.seed), world)

    assert (run.head_id, run.best.n, lands_by_itself(run)) == ("2", 0, None)


def test_growth_counts_from_a_candidate_that_a_person_chose_despite_its_size():
    world = World(lambda version, *_: 5 + version)
    run = play(world, iterations=1, max_growth=0.5)
    assert run.candidate("1").outcome == "vetoed"
    chosen = replace(run.candidate("1"), files={"text.md": "a far longer text than version 1"})
    run = run.updating(chosen)

    run = go_on(continued(run, 1, start=chosen, baseline=chosen), world)

    assert run.candidate("2").outcome == "kept"


def test_variants_that_were_paid_for_are_offered_when_the_budget_ends():
    class Poor(World):
        def answer(self, question):
            if self.drafts == 2:
                raise OutOfBudget("Nothing is left.")
            return super().answer(question)

    run = play(Poor(lambda *_: 5), variants=3)

    assert [one.outcome for one in run.variants] == ["offered", "offered"]
    assert "Only 2 variants" in run.notices[0]


def test_what_an_earlier_release_measured_is_measured_again():
    world = World(lambda *_: 5, lambda _, version: Finished(0, f"t={90 - 10 * version} ms", ""))
    metric = {"pattern": r"t=([\d.]+)", "goal": "min"}
    run = play(world, iterations=1, evaluator="time", metric=metric, preflight=False)
    # As a migration leaves it: the unit was not stored, and nothing says what measured it.
    for one in list(run.candidates):
        unitless = {"metric": replace(one.evidence["metric"], unit="")}
        run = run.updating(replace(one, evidence=one.evidence | unitless, measured_by=""))

    run = go_on(continued(run, 1, baseline=run.head), world)

    assert (run.head_id, Metric(run).cell(run.head), run.verdict) == ("2", "70 ms", "confirmed")
