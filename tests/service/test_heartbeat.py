from bot.service.database import open_database
from bot.service.heartbeat import Heartbeat
from bot.settings import Settings
from tests.support.waiting import eventually


def test_a_worker_that_stops_beating_is_not_fresh_and_does_not_blame_the_others():
    database, taken = open_database(Settings()), []
    ours, theirs = (Heartbeat(database, name, 0.2, taken.append) for name in ("ours", "theirs"))
    theirs.beat()
    ours.beat()

    eventually(lambda: not ours.is_fresh)

    ours.beat()
    assert taken == []
