"""The heads of loops, and bodies that can be vectorised."""

from typing import NamedTuple

from .expressions import Expressions
from .scope import SLACK, Counter, type_of

# The most turns that a statement may run in one round.
MAX_WEIGHT = 700


class Head(NamedTuple):
    counter: Counter
    turns: int
    # Java, with `BODY` where the statements go.
    text: str


class Loops(Expressions):
    def head(self, plain: bool) -> Head:
        i = self.fresh("k")
        if self.weight * self.size > MAX_WEIGHT or (not plain and self.one_in(5)):
            limit = self.word("2 3 4 5 (round&3) (offset&7)")
            return Head(Counter(i), 3, f"for (int {i} = 0; {i} < {limit}; {i}++) BODY")
        odd = 0.2 if plain else 1
        return self.choose(
            (6, lambda: self.rising(i, plain)),
            (2, lambda: self.over_array(i)),
            (2 * odd, lambda: self.falling(i)),
            (odd, lambda: self.tested_last(i)),
            (odd, lambda: self.near_overflow(i)),
            (odd / 2, lambda: self.uncounted(i)),
            (odd / 2, lambda: self.left_early(i)),
        )

    def limit(self) -> str:
        return self.word(f"count count n {self.size}")

    def rising(self, i: str, plain: bool) -> Head:
        type, low = self.word("int int int long"), self.pick([0, 0, 1, 3, SLACK])
        stride = 1 if plain and not self.one_in(8) else self.pick([1, 1, 1, 2, 3, 4, 7])
        start = f"{low} + (offset & 3)" if self.one_in(4) else str(low)
        test = f"{i} {self.word('< < <=')} {self.limit()}"
        if stride == 1 and self.one_in(8):
            test = f"{i} != {self.size}"
        text = f"for ({type} {i} = {start}; {test}; {i} += {stride}) BODY"
        return Head(Counter(i, type, low), (self.size - low) // stride, text)

    def over_array(self, i: str) -> Head:
        array = self.array(self.pick(self.kinds), True)
        text = f"for (int {i} = 0; {i} < {array}.length; {i}++) BODY"
        return Head(Counter(i, has_room=False), 2 * self.size + 5 * SLACK, text)

    def falling(self, i: str) -> Head:
        type, low, stride = self.word("int int long"), self.pick([0, 2]), self.pick([1, 1, 2, 5])
        test = f"{i} {self.word('> >=')} {low}"
        text = f"for ({type} {i} = {self.limit()}; {test}; {i} -= {stride}) BODY"
        return Head(Counter(i, type, low), self.size // stride, text)

    def tested_last(self, i: str) -> Head:
        limit = self.limit()
        text = self.pick(
            [
                f"{{ int {i} = 0; do BODY while (++{i} < {limit}); }}",
                f"{{ int {i} = 0; do BODY while ({i}++ < {limit}); }}",
                f"for (int {i} = {limit}; {i}-- > 0; ) BODY",
                f"for (int {i} = {limit}; --{i} >= 0; ) BODY",
            ]
        )
        return Head(Counter(i), self.size, text)

    def near_overflow(self, i: str) -> Head:
        """A counter that ends by the limit of an `int` or a `long`, and in a storm may pass it."""
        type, wrapper = self.pick([("int", "Integer"), ("long", "Integer"), ("long", "Long")])
        end, back, test, on = self.pick([("MAX", "-", "<", "+"), ("MIN", "+", ">", "-")])
        edge = f"({type}) {wrapper}.{end}_VALUE"
        limit = f"{edge} {back} (rare ? offset & 3 : 9)"
        # A loop that wraps round ends by an exception, so that it needs no second exit.
        fuel = f"{i}Fuel = {i}Fuel - 1 + 0 / {i}Fuel"
        text = (
            f"{{ int {i}Fuel = 60; for ({type} {i} = {edge} {back} 40; "
            f"{i} {test}{self.word('= _').strip('_')} {limit}; "
            f"{i} {on}= {self.word('1 1 2 3')}, {fuel}) BODY }}"
        )
        return Head(Counter(i, type, None), 16, text)

    def left_early(self, i: str) -> Head:
        """A loop that looks too long to go without a safepoint."""
        type, limit = self.word("int int long"), self.word("1000000 Integer.MAX_VALUE")
        test = f"{i} {self.word('< <=')} (rare ? {limit} : count)"
        early = f"if ({i} + (offset & 7) > {self.size}) break;"
        text = f"for ({type} {i} = 0; {test}; {i}++) {{ {early} BODY }}"
        return Head(Counter(i, type), self.size, text)

    def uncounted(self, i: str) -> Head:
        step = self.pick(
            [f"{i} += 1 + (offset & 1)", f"{i} += 1 + ({i} & 1)", f"{i} += 1 + (i1 & 1)"]
        )
        text = f"for (int {i} = 0; {i} < {self.limit()}; {step}) BODY"
        return Head(Counter(i), self.size * 2 // 3, text)

    def store(self, depth: int, plain: bool) -> str:
        kind = self.pick(self.kinds)
        target, value = self.element(kind, plain), self.expression(type_of(kind), depth, plain)
        if self.one_in(3):
            return f"{target} {self.word('+ - *')}= {value};"
        return f"{target} = ({kind}) {value};"

    def reduction(self) -> str:
        type = self.pick([type_of(self.pick(self.kinds)), "int", "long"])
        total, value = f"{type[0]}1", self.expression(type, self.between(0, 2), True)
        operators = "+ + + - * ^ | &" if type in ("int", "long") else "+ -"
        return self.choose(
            (6, lambda: f"{total} {self.word(operators)}= {value};"),
            (1, lambda: f"{total} = {total} + {value} + {self.load(type, True)};"),
            (1, lambda: f"{total} = 31 * {total} + {value};"),
            (2, lambda: f"{total} = Math.{self.word('min max')}({total}, {value});"),
            (1, lambda: f"if ({value} {self.word('< > <= >=')} {total}) {total} = {value};"),
            (
                1,
                lambda: f"if ({self.condition(0, True, type)}) {total} += {self.leaf(type, True)};",
            ),
            (0.5, lambda: f"{total} = {value};"),
        )

    def plain_body(self) -> list[str]:
        def statement() -> str:
            return self.choose(
                (6, lambda: self.store(self.between(0, 3), True)),
                (3, self.reduction),
                (0.3, lambda: f"if (flag) {self.store(1, True)} else {self.store(1, True)}"),
                (0.3, lambda: f"{self.element(self.pick(self.kinds), True)} += i2++;"),
            )

        return [statement() for _ in range(self.pick([1, 1, 1, 2, 2, 3]))]
