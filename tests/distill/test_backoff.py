import pytest

from app.distill import LlmFailure
from app.distill.llm import Backoff

DOWN = LlmFailure("it is down")


def failing(times):
    backoff = Backoff()
    for _ in range(times):
        backoff.failed(DOWN, now=0)
    return backoff


def admits(backoff, now):
    try:
        backoff.admit(now)
    except LlmFailure:
        return False
    return True


def test_it_takes_three_failures_in_a_row_to_pause():
    backoff = failing(2)
    backoff.served()
    backoff.failed(DOWN, now=0)
    assert admits(backoff, 0)
    with pytest.raises(LlmFailure, match="paused for 20 s more, since it is down"):
        failing(3).admit(10)


def test_each_failed_trial_doubles_the_pause_up_to_ten_minutes():
    backoff, now = failing(3), 0
    for pause in (30, 60, 120, 240, 480, 600, 600):
        now += pause
        assert (admits(backoff, now - 1), admits(backoff, now)) == (False, True)
        backoff.failed(DOWN, now)


def test_calls_that_fail_together_cost_one_pause():
    assert admits(failing(8), 30)


def test_a_provider_cannot_ask_for_an_endless_pause():
    backoff = Backoff()
    backoff.failed(LlmFailure("it is busy", wait=1e9), now=0)
    assert (admits(backoff, 599), admits(backoff, 600)) == (False, True)
