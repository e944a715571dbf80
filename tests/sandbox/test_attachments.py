import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from bot.errors import Refusal
from bot.sandbox.attachments import Attachments
from bot.sandbox.supervisor.order import PORT
from tests.sandbox.conftest import python


class Greeter:
    variables = {"ADDRESS": f"127.0.0.1:{PORT}"}

    def serve(self, listener):
        def greet():
            with listener, listener.accept()[0] as connection:
                connection.sendall(b"hello from outside")

        ThreadPoolExecutor().submit(greet)


def run_with(repository, script, **attached):
    repository.commit({"a.txt": "seed\n"})
    repository.open("a.txt")
    with repository.checkout("candidate\n") as checkout:
        return checkout.run(script, attached=Attachments(**attached))


@pytest.mark.parametrize(
    ("script", "printed"), [("wc -c < /dev/stdin", "1000000"), ("echo unread", "unread")]
)
def test_a_script_gets_its_input_and_need_not_read_it(either_machine, repository, script, printed):
    assert run_with(repository, script, stdin=b"x" * 1_000_000).output == printed


def test_a_script_reaches_the_outlet_and_not_the_machine_s_own_loopback(namespaces, repository):
    with socket.create_server(("127.0.0.1", 0)) as outside:
        script = python(f"""
            import os, socket
            host, port = os.environ["ADDRESS"].split(":")
            print(socket.create_connection((host, int(port))).recv(99).decode())
            print(socket.socket().connect_ex({outside.getsockname()}) == 0)
            print(sorted(os.listdir("/proc/self/fd")))
        """)

        finished = run_with(repository, script, outlet=Greeter())

    assert finished.output == "hello from outside\nFalse\n['0', '1', '2', '3']"


def test_an_outlet_is_refused_where_there_is_no_loopback(no_namespaces, repository):
    with pytest.raises(Refusal, match=r"refuses namespaces\. To allow them"):
        run_with(repository, "true", outlet=Greeter())
