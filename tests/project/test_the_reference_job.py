from bench.calls import calls
from bench.rig import Rig


def test_requests_bytes_and_caching_meet_their_targets(installed, model, service):
    rows = [row for row in calls(Rig(installed, model, service)) if "chain" not in row.what]

    assert len(rows) == 7
    assert [row for row in rows if not row.holds] == []
