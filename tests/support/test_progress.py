from types import SimpleNamespace

from fwberkeley.support import progress


def test_the_time_left_does_not_count_an_earlier_phase(monkeypatch):
    clock, shown = SimpleNamespace(monotonic=lambda: 0), []
    monkeypatch.setattr(progress, "time", clock)
    monkeypatch.setattr(progress, "_parent", lambda done, status: shown.append(status))
    with progress.progress("Training") as report:
        clock.monotonic = lambda: 600
        report(1.0, "encoding")
        report(0.0, "epoch 1")
        clock.monotonic = lambda: 660
        report(0.5, "epoch 2")
    assert shown[-1] == "epoch 2, 0:01:00 left"
