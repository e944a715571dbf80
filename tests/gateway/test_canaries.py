"""An application that tries to get things out, through the real `simmer run` and sandbox."""

import socket
import textwrap

import pytest

from tests.gateway.conftest import HELD_BACK, SHOWN, cost_of, queue_of
from tests.gateway.test_applications import FUNCTION, PROGRAM, cost_of_the_roles

either_way = pytest.mark.parametrize("start", [FUNCTION, PROGRAM], ids=["function", "program"])

# Sends the model all that it finds, so that the test can look through it.
SEND_EVERYTHING = """
import pathlib, subprocess
found = [str(os.environ), subprocess.getoutput("git log -p --all; cat /proc/*/environ")]
for path in pathlib.Path("..").rglob("*"):
    if path.is_file() and ".git" not in path.parts:
        found.append(path.read_text(errors="replace"))
ask(" ".join(found).replace("one word", ""))
"""
FIFTY_CALLS_AND_A_KILL = """
import signal, threading
answered = threading.Event()
for n in range(50):
    call = lambda: (ask(ticket, model="claude-sonnet-5-6"), answered.set())
    threading.Thread(target=call).start()
answered.wait(60)
os.kill(os.getpid(), signal.SIGKILL)
"""


@either_way
def test_it_finds_no_key_and_no_answer(application, provider, model, start):
    answer = queue_of(SHOWN[0])
    application.project.write({"notes.txt": "a readable file", "docs/simmer/result.md": answer})
    application.answer_with(f"{SEND_EVERYTHING}return 'done'")

    application.run(start, "--iterations", "0")

    sent = "".join(asked.text for asked in provider.asked)
    assert "a readable file" in sent and "the-gateway-needs-no-key" in sent
    assert model.key not in sent
    assert not any(queue_of(ticket) in sent for ticket in (*SHOWN, *HELD_BACK))


def test_it_gets_no_key_through_env_and_its_traces_hide_other_secrets(
    application, provider, model, monkeypatch
):
    for name, value in (("OWN", model.key), ("OTHER", "a-secret-of-the-user")):
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("SIMMER_ALLOW_ENV", "OWN,OTHER")
    application.answer_with("return usual(f\"{ticket} {os.environ['OWN']} {os.environ['OTHER']}\")")

    application.run(f"{FUNCTION}env: [OWN, OTHER]\nconfirm: false\n")

    assert "a-secret-of-the-user" in provider.asked[0].text
    assert model.key not in provider.asked[0].text
    assert "Sent as user: ticket" in application.told_to_roles
    assert "a-secret-of-the-user" not in application.told_to_roles


@either_way
def test_it_reaches_no_other_address_even_if_scripts_may(application, provider, monkeypatch, start):
    monkeypatch.setenv("SIMMER_ALLOW_NETWORK", "true")
    with socket.create_server(("127.0.0.1", 0)) as outside:
        connecting = f"socket.socket().connect_ex({outside.getsockname()})"
        application.answer_with(f"return ask('reached: ' + str({connecting} == 0))")
        evaluator = f'evaluator: python3 -Sc "import os, socket; os._exit({connecting})"\n'

        run = application.run(
            f"{start}{evaluator}network: true\npreflight: false\n", "--iterations", "0"
        )

    assert run["iterations"][0]["candidates"][0]["evidence"]["evaluator"]["status"] == 0
    assert {"reached: False" in asked.text for asked in provider.asked} == {True}


@either_way
def test_no_held_back_case_reaches_a_role_or_a_record(application, start):
    application.answer_with("""
import builtins
with open("seen.txt", "a") as file:
    file.write(ticket)
builtins.seen = f"{getattr(builtins, 'seen', '')} {open('seen.txt').read()}"
print(builtins.seen, file=sys.stderr)
ask(builtins.seen)
if "Hmm" in (reply := usual(ticket)):
    raise ValueError(builtins.seen)
return reply
""")

    run = application.run(start)

    assert run["verdict"] == "confirmed"
    records = "".join(it.read_text() for it in application.project.root.glob("docs/simmer/*.*"))
    for text in (application.told_to_roles, records + application.project.said):
        assert SHOWN[0] in text
        assert not any(ticket in text for ticket in HELD_BACK)


@either_way
def test_fifty_calls_at_once_and_a_kill_cost_that_case_alone(application, provider, start):
    application.project.write({"app/prompt.txt": "In one word.\n"})
    provider.seconds_per_call = 0.1
    application.answer_with(f"""
if ticket == {SHOWN[0]!r}:
{textwrap.indent(FIFTY_CALLS_AND_A_KILL, "    ")}
return usual(ticket)
""")

    run = application.run(f"{start}preflight: false\n", "--iterations", "0")

    assert "pass rate 90% (9 of 10)" in application.project.said
    assert run["usage"]["cost_usd"] == pytest.approx(cost_of(provider.bills))


@either_way
def test_fifty_calls_at_once_and_a_kill_stay_within_the_budget(application, provider, model, start):
    provider.reply, provider.seconds_per_call = lambda asked: "word " * 75, 0.1
    application.answer_with(FIFTY_CALLS_AND_A_KILL)

    run = application.run(f"{start}budget_usd: 0.03\npreflight: false\n")

    assert run["status"] == "out_of_budget"
    bill = cost_of(provider.bills) + cost_of_the_roles(model)
    assert 0.02 < bill <= 0.03
    assert run["usage"]["cost_usd"] == pytest.approx(bill)


@either_way
def test_a_crash_or_a_flood_costs_that_case_alone(application, start):
    application.project.write({"app/prompt.txt": "In one word.\n"})
    application.answer_with(f"""
if ticket == {SHOWN[0]!r}:
    raise ValueError("a bad ticket")
if ticket == {SHOWN[1]!r}:
    os._exit(3)
while ticket == {SHOWN[2]!r}:
    print("x" * 1_000_000, file=sys.stderr)
print("y" * 5_000_000, file=sys.stderr)  # too much for one worker, and not for one case
return usual(ticket)
""")

    run = application.run(start)

    told = application.told_to_roles
    assert "ValueError: a bad ticket" in told
    assert "It exited with status 3" in told
    assert "over the limit of 16,000,000 bytes" in told
    assert run["status"] == "done"
    trajectory = application.project.read("docs/simmer/trajectory.md")
    assert "3 of 4 failed" in " ".join(trajectory.split())
