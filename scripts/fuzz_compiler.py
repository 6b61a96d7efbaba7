"""Holds the compiler of games against Python on random programs.

    python scripts/fuzz_compiler.py --minutes 60 --seed 0

Wherever compiled code gives a state's moves, Python must give the same, and must not raise. The
first program on which they differ is printed, and the exit code is then 1.
"""

import argparse
import faulthandler
import itertools
import sys
import tempfile
import time
import warnings
from collections import Counter
from pathlib import Path
from random import Random

import numpy as np

from gridsolve.authoring.checked import CheckedRules
from gridsolve.authoring.compiler import job
from gridsolve.authoring.compiler.compiled import NARROW, WIDE
from gridsolve.authoring.compiler.errors import CompilerFault, NotCompilable, TooWide
from gridsolve.authoring.compiler.program import Program
from gridsolve.authoring.guard import Guard
from gridsolve.authoring.stalls import SOURCE
from gridsolve.authoring.states import to_ints, to_rows
from gridsolve.core.ids import GameId

sys.path.insert(0, str(Path(__file__).parent))
from random_programs import random_program

_ROOM = 1 << 14
_SIZE = 4


class Difference(Exception):
    """Compiled code and Python gave different moves."""


def rules_of(text: str) -> CheckedRules:
    """Run a program without the loader's rehearsal, in which a random one might never end."""
    file = str(Path(tempfile.gettempdir(), "random.py"))
    module = {"__name__": __name__, "__file__": file, SOURCE: text}
    exec(compile(text, file, "exec"), module)
    return CheckedRules(GameId("random", str(_SIZE)), module["Game"](_SIZE), Guard("random"))


def hold_against_python(seed: int) -> Counter[str]:
    """Try one program, and count what came of it. Raises Difference."""
    text, random = random_program(seed), Random(seed)
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        try:
            rules = rules_of(text)
        except SyntaxError:  # Python has rules on where `:=` may stand.
            return Counter(invalid=1)
        try:
            program = _compiled(rules, random)
        except CompilerFault:
            raise
        except NotCompilable:
            return Counter(programs=1)

        counts = Counter(programs=1, compiled=1)
        large = [random.getrandbits(random.randrange(4, rules.bits)) for _ in range(20)]
        for state in (2 * number for number in [*range(20), *large]):
            counts["states"] += 1
            if (compiled := _compiled_children(program, rules, state)) is None:
                continue
            counts["held"] += 1
            try:
                expected: object = [child for _, child in rules.user.moves(state)]
            except Exception as error:
                expected = error
            if compiled != expected:
                raise Difference(
                    f"{text}\nSeed {seed}, state {state}:\n compiled {compiled}\n Python "
                    f"{expected!r}"
                )
    return counts


def _compiled(rules: CheckedRules, random: Random) -> Program:
    if rules.words == 1 and random.random() < 0.8:
        try:
            return Program(rules, NARROW)
        except TooWide:
            pass
    return Program(rules, WIDE)


def _compiled_children(program: Program, rules: CheckedRules, state: int) -> list[int] | None:
    """Return what the machine code alone gives, or None if it gives up."""
    batch = program.batch(to_rows([state], rules.words), _ROOM)
    if program.machine_code.run(batch.job) not in (job.FINISHED, job.NEW_BRANCH):
        return None
    return to_ints(batch.children[batch.moves_of(0)])


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--minutes", type=float, default=10, help="Of CPU time.")
    parser.add_argument(
        "--seed", type=int, default=0, help="That of the first program. The rest follow in order."
    )
    arguments = parser.parse_args()

    faulthandler.enable()
    counts, deadline = Counter[str](), time.process_time() + 60 * arguments.minutes
    for seed in itertools.count(arguments.seed):
        try:
            counts += hold_against_python(seed)
        except Difference as difference:
            sys.exit(str(difference))
        except Exception as error:
            error.add_note(f"The program has the seed {seed}.")
            raise
        if time.process_time() > deadline:
            break
    print(
        f"No difference in {counts['programs']:,} programs, "
        f"of which {counts['compiled'] / counts['programs']:.0%} "
        f"compiled. Compiled code gave the moves of {counts['held']:,} of their "
        f"{counts['states']:,} states, "
        "and left the rest to Python."
    )


if __name__ == "__main__":
    main()
