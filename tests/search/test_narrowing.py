"""Every way of choosing thresholds ends at the value, whatever bounds the search gives."""

from random import Random

import pytest

import gridsolve
from gridsolve.core.search_values import SURE, replys_threshold
from gridsolve.search import narrowing
from gridsolve.search.narrowing import Window, narrow


def oracle(value, random):
    """Answers truly, with a bound anywhere from the least that it must say to the value itself."""
    asked = []

    def ask(threshold):
        asked.append(threshold)
        weakest = threshold if value >= threshold else threshold - 1
        return random.choice([weakest, weakest, (weakest + value) // 2, value])

    return ask, asked


@pytest.mark.parametrize("choose", [narrowing.from_guess, narrowing.toward_guess])
def test_points_are_found_in_few_questions_from_any_guess(choose):
    random = Random(1)
    for _ in range(500):
        value, guess = (
            random.choice([-1, 1]) * random.getrandbits(random.randrange(30)) for _ in "ab"
        )
        window, (ask, asked) = Window(), oracle(value, random)
        assert narrow(window, choose(window, guess), ask)
        assert (window, len(asked) < 100) == (Window(value, value), True)


def test_a_right_guess_takes_two_questions():
    window, asked = Window(-50, 50), []
    narrow(window, narrowing.from_guess(window, 7), lambda one: asked.append(one) or 7)
    assert asked == [7, 8]


@pytest.mark.parametrize("plies", [0, 1, 2, 7, 100, 99_999])
@pytest.mark.parametrize("result", [1, -1])
def test_a_result_and_its_length_are_found_short_ones_first(result, plies):
    value = result * (SURE - plies)
    window, (ask, asked) = Window(), oracle(value, Random(plies))
    assert narrow(window, narrowing.short_endings(window), ask)
    assert narrow(window, narrowing.lengths(window), ask)
    assert window == Window(value, value)
    assert max(SURE - abs(threshold) for threshold in asked) <= 2 * plies + 3


def test_a_reply_misses_its_threshold_just_when_the_move_reaches_its_own():
    replies = [0, *(sign * (SURE - plies) for sign in (1, -1) for plies in range(6))]
    for reply in replies:
        move = 0 if reply == 0 else (1 - reply if reply > 0 else -1 - reply)
        for threshold in (0, 1, *range(SURE - 8, SURE), *range(2 - SURE, 9 - SURE)):
            assert (move >= threshold) == (reply < replys_threshold(threshold))


def test_answers_that_contradict_each_other_are_withheld():
    with pytest.raises(gridsolve.Damaged, match="contradict"):
        narrow(Window(0, 5), [3], lambda threshold: 9)
