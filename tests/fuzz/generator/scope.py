"""The choices that make up a program, and what is in scope where."""

import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")

# In the order of the bits that Program's constructor takes.
KINDS = ("byte", "short", "char", "int", "long", "float", "double")
TYPES = ("int", "long", "float", "double")
# As in Program.java.
SLACK = 8


def type_of(kind: str) -> str:
    """The type in which an element is computed."""
    return kind if kind in TYPES else "int"


@dataclass
class Counter:
    """A loop's variable, and what keeps an index on it in range in a calm round."""

    name: str
    type: str = "int"
    # It is at least this; None if it is no use as an index.
    low: int | None = 0
    # Whether it stays below the size and twice the slack, and not merely below an array's length.
    has_room: bool = True

    @property
    def index(self) -> str:
        return self.name if self.type == "int" else f"(int) {self.name}"


class Scope:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.size = self.pick([20, 33, 48, 64, 100, 150])
        self.kinds = sorted({self.pick(KINDS + TYPES) for _ in range(self.between(1, 3))})
        # How seldom an index or a divisor is left unguarded.
        self.care = self.pick([30, 300, 3000])
        self.counters: list[Counter] = []
        self.helpers: list[str] = []
        self.names = 0
        # How often the current statement runs in a round, and how many turns loops make in all.
        self.weight = 1.0
        self.turns = 0.0

    def pick(self, options: Sequence[T]) -> T:
        return self.random.choice(options)

    def word(self, words: str) -> str:
        return self.pick(words.split())

    def between(self, low: int, high: int) -> int:
        return self.random.randint(low, high)

    def one_in(self, n: int) -> bool:
        return self.random.randrange(n) == 0

    def choose(self, *options: tuple[float, Callable[[], T]]) -> T:
        """Calls one of the functions, by their weights."""
        weights, functions = zip(*options, strict=True)
        chosen: Callable[[], T] = self.random.choices(functions, weights)[0]
        return chosen()

    def fresh(self, prefix: str) -> str:
        self.names += 1
        return f"{prefix}{self.names}"

    @contextmanager
    def scaled(self, factor: float) -> Iterator[None]:
        self.weight *= factor
        yield
        self.weight /= factor

    @contextmanager
    def looping(self, counter: Counter, turns: int) -> Iterator[None]:
        self.counters.append(counter)
        with self.scaled(turns):
            self.turns += self.weight
            yield
        self.counters.pop()
