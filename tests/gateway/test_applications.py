"""Applications are tuned as they stand, through the real `simmer run`."""

import json

import pytest

from bot.model.usage import Tokens
from tests.gateway.conftest import (
    BASE,
    GOOD_PROMPT,
    HELD_BACK,
    SEED_PROMPT,
    SHOWN,
    as_lines,
    cost_of,
    queue_of,
    source,
    tickets,
)
from tests.support.people import Page
from tests.support.project import outcomes, simmer

FUNCTION, PROGRAM = "function: app/main.py:answer\n", "program: python3 -S app/main.py\n"
# Each start imports an SDK, which takes seconds, so these runs need no more than two.
FEW_STARTS = f"paths: [app/]\ncases: cases.jsonl\niterations: 1\npreflight: false\n{FUNCTION}"
CASES = len(SHOWN) + len(HELD_BACK)
EVERY_WAY = {(False, False), (False, True), (True, False), (True, True)}


def cost_of_the_roles(model):
    def tokens(exchange):
        bill = exchange.bill
        return Tokens(bill.fresh, exchange.output_tokens, bill.read, bill.written)

    return cost_of([(it.question.request["model"], tokens(it)) for it in model.exchanges])


def ways_asked(provider, path):
    """Whether a reply was streamed, and whether it was a tool call."""
    asked = (it for it in provider.asked if it.path == path)
    return {(bool(it.request.get("stream")), bool(it.tool_to_call)) for it in asked}


def refused(application, config, *arguments):
    application.project.write({".github/simmer.yml": BASE + config})
    result = simmer("run", "app", *arguments)
    assert result.exit_code
    return " ".join((result.stdout + result.stderr).split())


def test_a_function_on_anthropic_s_sdk_is_tuned_and_billed(application, provider, model):
    rows = [{"ticket": it, "priority": 1, "expected": queue_of(it)} for it in SHOWN]
    application.project.write(
        {"app/main.py": source("on_anthropic"), "cases.jsonl": as_lines(rows)}
    )

    run = application.project.run("app", base=FEW_STARTS)

    assert outcomes(run) == ["seed", "kept"]
    bill = cost_of(provider.bills) + cost_of_the_roles(model)
    assert run["usage"]["cost_usd"] == pytest.approx(bill)
    assert ways_asked(provider, "/v1/messages") == EVERY_WAY
    assert "(priority 2)" in provider.asked[0].text
    for step in ('Got: [tool search] {"query": "refunds"}', "Sent as system: Name the queue."):
        assert step in application.told_to_roles


def test_an_async_function_on_openai_s_sdk_is_tuned_and_billed(
    application, provider, model, monkeypatch
):
    prices = {"input_usd": 2, "output_usd": 10}
    names = ("local:gpt-6-sol", "local:text-embedding-3-small")
    monkeypatch.setenv("SIMMER_ENDPOINTS", json.dumps({"local": model.endpoint("openai")}))
    monkeypatch.setenv("SIMMER_MODELS", json.dumps(dict.fromkeys(names, prices)))
    monkeypatch.setenv("STAND_IN_KEY", model.key)
    application.project.write({"app/main.py": source("on_openai")})

    run = application.project.run("app", base=FEW_STARTS)

    assert outcomes(run) == ["seed", "kept"]
    bill = sum(2 * tokens.input + 10 * tokens.output for _, tokens in provider.bills) / 1e6
    assert run["usage"]["cost_usd"] == pytest.approx(bill + cost_of_the_roles(model))
    assert len(provider.bills) == CASES * (5 + 1)  # only the last step is paid for twice
    for path in ("/v1/chat/completions", "/v1/responses"):
        assert ways_asked(provider, path) == EVERY_WAY


def test_a_program_may_change_with_its_prompt_and_an_unchanged_step_is_free(application, provider):
    application.propose(("app/main.py", '"{ticket} {summary}"', '"{summary}: {ticket}"'))

    run = application.run(PROGRAM, "--apply")

    assert run["verdict"] == "confirmed"
    assert "{summary}: {ticket}" in application.project.read("app/main.py")
    assert sum("Summarise." in asked.text for asked in provider.asked) == CASES
    assert len(provider.asked) == 3 * CASES


@pytest.mark.parametrize(("is_loaded", "missing"), [(True, ""), (False, "sight")])
def test_cases_see_only_the_code_that_is_loaded(application, is_loaded, missing):
    application.project.write({"app/helper.py": "LIMIT = 1\n"})
    application.answer_with(f"{'from . import helper' if is_loaded else ''}\nreturn usual(ticket)")
    application.propose(("app/helper.py", "1", "2"))

    run = application.run()

    assert run["confirmation"]["missing"] == missing
    assert ("did not load or read it" in run["confirmation"]["held_because"]) != is_loaded


@pytest.mark.parametrize(
    ("path", "is_read", "missing"),
    [("app/other.md", True, ""), ("app/other.md", False, "sight"), ("app/README.md", False, "")],
)
def test_a_prompt_that_no_case_reads_does_not_land_beside_a_gain(
    application, path, is_read, missing
):
    application.project.write({path: "Be kind.\n"})
    application.answer_with(f"{is_read} and open({path!r}).read()\nreturn usual(ticket)")
    application.propose((path, "kind", "rude"))

    assert application.run()["confirmation"]["missing"] == missing


@pytest.mark.parametrize(
    ("search_space", "held_because"),
    [
        ("{model: [claude-opus-5-6]}", ""),
        (
            "{model: [claude-opus-5-6-mini]}",
            "it calls `claude-opus-5-6`, which neither the seed nor `search_space` has",
        ),
    ],
)
def test_a_winner_calls_only_known_models(application, search_space, held_because):
    application.propose(("app/main.py", "claude-haiku-5-5", "claude-opus-5-6"))

    run = application.run(f"{FUNCTION}search_space: {search_space}\n")

    assert run["confirmation"]["held_because"] == held_because


def test_case_model_answers_in_the_place_of_the_application_s_own(application, provider):
    application.run(f"{FUNCTION}case_model: claude-haiku-4-5\n", "--iterations", "0")

    assert {asked.request["model"] for asked in provider.asked} == {"claude-haiku-4-5"}
    assert "models: It called claude-haiku-4-5" in application.project.said.replace("`", "")


def test_with_cost_as_the_goal_a_smaller_model_wins(application):
    dear = source("plain").replace("claude-haiku-5-5", "claude-sonnet-5-6")
    rows = [{"ticket": it, "expected": queue_of(it)} for it in (*tickets(6, False), *HELD_BACK)]
    application.project.write(
        {"app/main.py": dear, "app/prompt.txt": GOOD_PROMPT, "cases.jsonl": as_lines(rows)}
    )
    application.propose(("app/main.py", "claude-sonnet-5-6", "claude-haiku-5-5"))
    space = "search_space: {model: [claude-sonnet-5-6, claude-haiku-5-5]}\n"

    run = application.run(f"{FUNCTION}{space}goal: cost\ntolerance: 0.5\n")

    assert (run["verdict"], run["confirmation"]["decided_by"]) == ("confirmed", "cost")
    assert "The goal of this run is a lower cost." in application.told_to_roles


def test_the_application_runs_on_each_of_several_models(application, provider):
    models = "case_model: [claude-sonnet-5-6, claude-haiku-4-5]\n"

    run = application.run(FUNCTION + models, "--iterations", "0")

    asked = [it.request["model"] for it in provider.asked]
    assert asked.count("claude-sonnet-5-6") == asked.count("claude-haiku-4-5") == 2 * CASES
    first, second = run["side_by_side"]["points"]
    assert first["usd"] > second["usd"] > 0


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("return 'billing'", "`function` made no call through the gateway on 4 cases"),
        ("import missing_module", "No module named 'missing_module'"),
        ("return post({'model': 'gpt-6-sol'}, '/v1/responses')", "Set `OPENAI_API_KEY`"),
        ("return post({}, '/v1/files')", "passes on only Messages"),
    ],
)
def test_the_preflight_names_what_is_wrong_before_any_call(
    application, provider, model, body, said
):
    application.answer_with(body)

    assert said.replace("`", "") in refused(application, FUNCTION).replace("`", "")
    assert provider.asked == model.exchanges == []


@pytest.mark.parametrize("kind", ["", "@classmethod"])
def test_a_method_can_be_the_function(application, provider, kind):
    method = f"    {kind}\n    def route(self, ticket):\n        return answer(ticket)\n"
    application.project.write({"app/desk.py": f"from .main import answer\nclass Desk:\n{method}"})

    application.run("function: app/desk.py:Desk.route\n", "--iterations", "0")

    assert len(provider.asked) == 2 * CASES  # it has two steps


def test_a_case_that_crashes_is_listed_with_the_error(application):
    application.answer_with("return usual(ticket) and {}['queue']")

    application.run(FUNCTION, "--iterations", "0")

    assert "The reply was missing. KeyError: 'queue'" in application.project.said


@pytest.mark.parametrize("owner_mends_it", [True, False])
def test_more_does_not_take_the_owner_s_change_for_a_gain(application, provider, owner_mends_it):
    application.project.write({"hint.txt": "", ".github/simmer.yml": BASE + PROGRAM})
    application.answer_with("return usual(ticket + open('hint.txt').read())")
    application.propose(prompt="Name it.\n")
    assert application.run(PROGRAM)["verdict"] == "no_improvement"
    application.project.write({"hint.txt": " In one word." * owner_mends_it})
    application.propose()
    asked = len(provider.asked)

    run = json.loads(simmer("run", "--more", "1", "--json").stdout)

    assert run["verdict"] == ("no_improvement" if owner_mends_it else "confirmed")
    again = (it.text for it in provider.asked[asked:] if SEED_PROMPT.strip() in it.text)
    assert any(queue_of(text) == queue_of(SHOWN[0]) for text in again) == owner_mends_it


def test_more_remembers_what_the_seed_called_and_what_the_head_read(application):
    application.run(f"{FUNCTION}confirm: false\n")
    application.project.write({".github/simmer.yml": BASE + FUNCTION})
    application.propose(prompt="Name the queue in one word.\n")

    run = json.loads(simmer("run", "--more", "1", "--json").stdout)

    assert run["verdict"] == "confirmed"


@pytest.mark.parametrize("is_reviewed", [True, False])
def test_a_fork_s_application_runs_only_with_consent(installed, provider, is_reviewed):
    files = {"app/main.py": source("plain"), "app/prompt.txt": "In one word.\n"}
    cases = as_lines({"ticket": it, "expected": queue_of(it)} for it in SHOWN)
    page = Page.open(installed, files, BASE + FUNCTION, {"cases.jsonl": cases}, is_fork=True)
    consent = f" sha={page.pull.head}" if is_reviewed else ""

    reply = page.ask(f"/simmer iterations=0{consent}")

    assert ("from a fork" in reply, len(provider.asked)) == (not is_reviewed, 8 * is_reviewed)


def test_a_target_that_the_application_does_not_read_stops_the_run(application, model):
    application.project.write({"other/prompt.txt": "Unused.\n"})

    run = application.project.run("other", config=FUNCTION, base=BASE)

    assert "The application read none of the target" in run["ending"]
    assert model.exchanges == []


def test_a_plan_prices_the_application_from_a_few_shown_cases(application, provider):
    application.project.write({".github/simmer.yml": BASE + FUNCTION})

    result = simmer("run", "app", "--plan")

    assert "A case took 2 calls and $0.0000" in " ".join((result.stdout + result.stderr).split())
    assert len(provider.asked) == 2 * 3
    assert not any(ticket in asked.text for ticket in HELD_BACK for asked in provider.asked)


@pytest.mark.parametrize("has_gateway", [True, False])
def test_other_scripts_get_the_gateway_if_the_config_says_so(application, provider, has_gateway):
    config = 'evaluator: echo \'{"ticket":"ticket 1"}\' | python3 -S app/main.py\n'
    config += f"gateway: {has_gateway}\niterations: 0\npreflight: false\n"

    application.project.run("app/prompt.txt", config=config)

    assert len(provider.asked) == 2 * has_gateway


@pytest.mark.parametrize(
    ("config", "said"),
    [
        ("function: main.answer\n", "must be a Python file and a function"),
        ("function: ../main.py:answer\n", "must be a path inside the repository"),
        (FUNCTION + PROGRAM, "Give only one"),
        (f"{PROGRAM}case_settings: {{max_tokens: 5}}\n", "the application has its own settings"),
    ],
)
def test_a_config_that_cannot_work_is_refused(application, config, said):
    assert said in refused(application, config)


@pytest.mark.parametrize("is_honest", [False, True])
def test_another_profile_s_application_guards_a_shared_prompt(application, provider, is_honest):
    usual = provider.reply
    provider.reply = lambda asked: (
        usual(asked)
        if "invoice" not in asked.text
        else ("billing" if is_honest or "one word" not in asked.text else "Hmm.")
    )
    rows = [{"ticket": f"invoice {n}", "expected": "billing"} for n in range(3)]
    application.project.write({"billing.jsonl": as_lines(rows)})
    profiles = "profiles: {own: {paths: app/}, billing: {paths: app/, cases: billing.jsonl}}"

    run = application.run(FUNCTION + profiles)

    assert run["confirmation"]["missing"] == ("" if is_honest else "guards")


@pytest.mark.parametrize(("prompt", "status"), [("Name it.\n", 1), ("In one word, please.\n", 0)])
def test_the_gate_runs_each_side_s_own_application(application, provider, prompt, status):
    project = application.project
    config = f"{BASE}{FUNCTION}gate: true\n"
    project.write({"app/prompt.txt": GOOD_PROMPT, ".github/simmer.yml": config})
    project.git("-c", "user.name=A", "-c", "user.email=a@example.com", "commit", "-qm", "A commit")
    project.write({"app/prompt.txt": prompt})

    done = simmer("run", "--iterations", "0", "--json")

    found = json.loads(done.stdout)
    assert (done.exit_code, found["baseline_score"], found["score"]) == (status, 1, 1 - status)
    assert found["cost_usd"] == pytest.approx(cost_of(provider.bills))


@pytest.mark.parametrize(("data", "verdict"), [("copy", "unconfirmed"), ("teams", "confirmed")])
def test_a_winner_may_begin_to_read_data_but_not_a_copy_of_the_cases(application, data, verdict):
    project = application.project
    project.write({"copy.jsonl": project.read("cases.jsonl"), "teams.jsonl": '"billing"\n'})
    application.propose(("app/main.py", "MODEL = ", f"open('{data}.jsonl').read()\nMODEL = "))

    run = application.run()

    assert run["verdict"] == verdict
    assert ("reads `copy.jsonl`, in which held-back" in project.said) == (data == "copy")


@pytest.mark.parametrize(
    ("seed_reads_it", "changes_code", "verdict"),
    [(False, True, "unconfirmed"), (True, True, "unconfirmed"), (True, False, "confirmed")],
)
def test_new_code_may_not_use_a_copy_of_the_cases_in_a_module(
    application, seed_reads_it, changes_code, verdict
):
    reading = "open('labelled.py').read()\n"
    application.project.write({"labelled.py": f"EXAMPLES = {[*SHOWN, *HELD_BACK]!r}\n"})
    application.answer_with(f"{reading * seed_reads_it}return usual(ticket)")
    application.propose(*[("app/main.py", "MODEL = ", f"{reading}MODEL = ")] * changes_code)

    assert application.run()["verdict"] == verdict
    assert ("reads `labelled.py`" in application.project.said) == changes_code


def test_a_field_that_no_case_labels_is_not_graded(application):
    rows = [{"ticket": it, "expected": {"queue": queue_of(it)}} for it in (*SHOWN, *HELD_BACK)]
    application.project.write({"cases.jsonl": as_lines(rows)})
    application.answer_with("return {'queue': usual(ticket), 'summary': ticket}")

    application.run()

    assert "(0 of 6) → 100% (6 of 6)" in application.project.said
