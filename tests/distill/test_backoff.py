import pytest

from app.distill.backoff import Backoff
from app.distill.failure import Failure, Outage

DOWN = Outage("it is down")


def failing(times):
    backoff = Backoff()
    for _ in range(times):
        backoff.failed(DOWN, now=0)
    return backoff


def admits(backoff, now):
    try:
        backoff.admit(now, deadline=now + 20)
    except Failure:
        return False
    return True


def test_it_takes_three_failures_in_a_row_to_pause():
    backoff = failing(2)
    backoff.served()
    backoff.failed(DOWN, now=0)
    assert admits(backoff, 0)
    with pytest.raises(Failure, match="paused for 20 s more, since it is down"):
        failing(3).admit(10, deadline=30)


def test_each_failed_trial_doubles_the_pause_up_to_ten_minutes():
    backoff, now = failing(3), 0
    for pause in (30, 60, 120, 240, 480, 600, 600):
        now += pause
        assert (admits(backoff, now - 1), admits(backoff, now)) == (False, True)
        backoff.failed(DOWN, now)


def test_calls_that_fail_together_cost_one_pause():
    assert admits(failing(8), 30)


def test_one_trial_goes_first_and_its_success_lets_all_in():
    backoff = failing(3)
    assert [admits(backoff, 30), admits(backoff, 31)] == [True, False]
    backoff.served()
    assert [admits(backoff, 32), admits(backoff, 32)] == [True, True]


def test_a_provider_cannot_ask_for_an_endless_pause():
    backoff = Backoff()
    backoff.failed(Outage("it is busy", wait=1e9), now=0)
    assert (admits(backoff, 599), admits(backoff, 600)) == (False, True)
