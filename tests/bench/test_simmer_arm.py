import json
import sys
from pathlib import Path

import pytest

from bot.config.layers import options_for
from bot.config.loader import parse_keys
from bot.errors import SimmerError
from bot.terminal.check import read_config
from tests.bench.conftest import BETTER


def stand_in_for_simmer(monkeypatch, status):
    command = (sys.executable, Path(__file__).with_name("simmer_stand_in.py"), status, BETTER)
    monkeypatch.setattr("bench.race.arms.simmer_run.COMMAND", command)


def test_simmers_winner_verdict_and_calls_reach_the_table(race, monkeypatch):
    stand_in_for_simmer(monkeypatch, "done")
    [(_, arm, held_back, runs, *_, verdict)] = race("--arms", "simmer")[2:]
    assert (arm, held_back[:6], runs, verdict) == ("simmer", "100.0%", "1", "unconfirmed")


def test_simmer_gets_a_valid_config_and_neither_the_test_cases_nor_a_key(race, monkeypatch):
    stand_in_for_simmer(monkeypatch, "done")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "the user's own")
    race("--arms", "simmer", "--iterations", "2", "--case-context", "4096")
    seen = json.loads(Path(".simmer/race/simmer/parity/seen.json").read_text())
    assert seen["files"] == [".github/simmer.yml", "cases.csv", "prompt.md"]
    assert "ANTHROPIC_API_KEY" not in seen["environment"]
    assert (
        json.loads(seen["environment"]["SIMMER_MODELS"])["tested:small"]["context_tokens"] == 4096
    )
    (path := Path("simmer.yml")).write_text(seen["config"])
    options = options_for(read_config(path), "race", parse_keys({}))
    assert (options.model, *options.case_models) == ("optimiser:big", "tested:small")
    assert (options.iterations, options.case_settings.max_tokens) == (2, 6)


def test_a_run_that_failed_leaves_no_result(race, monkeypatch):
    stand_in_for_simmer(monkeypatch, "failed")
    with pytest.raises(SimmerError, match="ended as `failed`"):
        race("--arms", "simmer")
    assert race("--arms", "none")[2:] == []


def test_a_run_that_left_no_records_is_reported(race, monkeypatch):
    command = (sys.executable, "-c", "print('{}'); raise SystemExit(1)")
    monkeypatch.setattr("bench.race.arms.simmer_run.COMMAND", command)
    with pytest.raises(SimmerError, match="status 1 and no result"):
        race("--arms", "simmer")
