"""Expressions. A `plain` one has only what a vector loop can have."""

from .scope import SLACK, TYPES, Scope, type_of

LITERALS = {
    "int": "0 1 1 2 3 5 7 8 16 31 32 33 127 255 256 65535 1000003 (-1) (-7) (-128) "
    "Integer.MAX_VALUE Integer.MIN_VALUE",
    "long": "0L 1L 2L 7L 63L 64L 255L (-1L) 0xFFFFFFFFL 0x100000000L 0x9E3779B97F4A7C15L "
    "Long.MAX_VALUE Long.MIN_VALUE",
    "float": "0f (-0f) 1f 0.5f 2f 3.25f (-1.5f) 255f 1e10f 1e-3f",
    "double": "0.0 (-0.0) 1.0 0.5 2.0 0.1 (-3.75) 255.0 1e18 1e-9",
}
FIELDS = {
    "int": "fieldInt fieldInt staticInt volatileInt b0.small b1.small kept.small t[0] t[2]",
    "long": "fieldLong staticLong b0.large b1.large",
    "float": "f0",
    "double": "fieldDouble b0.real b1.real",
}
BOXES = {"int": "Integer", "long": "Long", "float": "Float", "double": "Double"}


class Expressions(Scope):
    def local(self, type: str) -> str:
        return f"{type[0]}{self.between(0, 2 if type == 'int' else 1)}"

    def literal(self, type: str) -> str:
        return self.word(LITERALS[type])

    def field(self, type: str) -> str:
        return self.word(FIELDS[type])

    def box(self) -> str:
        return self.word("b0 b1")

    def array(self, kind: str, plain: bool) -> str:
        if kind == "int" and self.one_in(8):
            return f"rows[{'round' if plain else self.leaf('int', False)} & 3]"
        return self.word(f"{kind}A {kind}B {kind}C {kind}X {kind}Y")

    def index(self, plain: bool) -> str:
        usable = [counter for counter in self.counters if counter.low is not None]
        if not usable or self.one_in(12):
            return self.choose(
                (2, lambda: str(self.between(0, SLACK))),
                (2, lambda: "offset"),
                (0 if plain else 3, lambda: f"{self.expression('int', 1)} & 31"),
            )
        counter = usable[-1] if plain or not self.one_in(4) else self.pick(usable)
        i, low = counter.index, counter.low or 0
        if self.one_in(self.care):
            return f"{i} {self.word('+ - *')} {self.leaf('int', plain)}"
        if not counter.has_room:
            return i
        odd = 0.1 if plain else 1
        return self.choose(
            (8, lambda: i),
            (2, lambda: f"{i} + {self.between(1, SLACK)}"),
            (2, lambda: f"{i} - {self.between(0, low)}"),
            (2, lambda: f"{i} + offset"),
            (1, lambda: f"(int) ({counter.name} + offset + {self.between(0, 3 * SLACK)})"),
            (odd, lambda: f"{i} + {usable[0].index}" if usable[0].has_room else i),
            (odd, lambda: f"2 * {i} + {self.between(0, 1)}"),
            (odd, lambda: f"({i} + 1) * 2 + {self.word('offset 0 1')}"),
            (odd, lambda: f"{i} * (round & 1) + offset"),
            (odd, lambda: f"{self.size + 2 * SLACK} - {i}"),
            (odd, lambda: f"{i} {self.word('>> >>> /')} 2"),
            (odd, lambda: f"(int) Objects.checkIndex({counter.name} * 2L + offset, length)"),
        )

    def element(self, kind: str, plain: bool) -> str:
        return f"{self.array(kind, plain)}[{self.index(plain)}]"

    def cast(self, to: str, kind: str, text: str) -> str:
        return text if type_of(kind) == to else f"(({to}) {text})"

    def load(self, type: str, plain: bool) -> str:
        kind = self.pick([k for k in self.kinds if type_of(k) == type] * 4 + self.kinds)
        return self.cast(type, kind, self.element(kind, plain))

    def counter(self, type: str) -> str:
        counter = self.pick(self.counters)
        return self.cast(type, counter.type, counter.name)

    def leaf(self, type: str, plain: bool) -> str:
        return self.choose(
            (2, lambda: self.literal(type)),
            (1 if plain else 4, lambda: f"{type[0]}0" if plain else self.local(type)),
            (1 if self.counters else 0, lambda: self.counter(type)),
            (0 if plain else 2, lambda: self.field(type)),
            (0.5, lambda: self.cast(type, "int", self.word("round offset count"))),
        )

    def condition(self, depth: int, plain: bool = False, type: str | None = None) -> str:
        def comparison() -> str:
            of = type or self.pick(("int", "int", *TYPES))
            a, b = self.expression(of, depth, plain), self.expression(of, 0, plain)
            return f"{a} {self.word('< <= > >= < > == !=')} {b}"

        if plain:
            return comparison()
        return self.choose(
            (6, comparison),
            (3, lambda: self.word("flag !flag rare rare !rare")),
            (1, lambda: f"({self.leaf('int', False)} & {self.word('1 3 15')}) == 0"),
            (1, lambda: f"({self.condition(0)} {self.word('&& || ^')} {self.condition(0)})"),
            (0.5, lambda: f"{self.box()} {self.word('== !=')} {self.word('b1 kept b0.next')}"),
            (0.5, lambda: f"{self.shape()} instanceof {self.word('Square Cube Hoarder')}"),
        )

    def shape(self) -> str:
        return f"shapes[{self.leaf('int', False)} & 3]"

    def expression(self, type: str, depth: int, plain: bool = False) -> str:
        if depth == 0:
            return self.leaf(type, plain) if self.one_in(2) else self.load(type, plain)

        def operand(of: str = type) -> str:
            return self.expression(of, self.between(0, depth - 1), plain)

        def conversion() -> str:
            source = self.pick(TYPES)
            return self.cast(type, source, operand(source))

        def choice() -> str:
            test = self.condition(depth - 1, plain, type if plain else None)
            return f"({test} ? {operand()} : {operand()})"

        is_integer, wrapper = type in ("int", "long"), BOXES[type]
        rest = self.integer if is_integer else self.real
        return self.choose(
            (6, lambda: f"({operand()} {self.word('+ + - *')} {operand()})"),
            (6, lambda: rest(type, depth, plain)),
            (1, lambda: f"{self.word('- Math.abs')}({operand()})"),
            (1, lambda: f"Math.{self.word('min max')}({operand()}, {operand()})"),
            (1, conversion),
            (1, choice),
            (0 if plain else 0.4, lambda: f"{wrapper}.valueOf({operand()}).{type}Value()"),
            (0 if plain else 2, lambda: self.cast(type, "int", self.call(depth))),
        )

    def integer(self, type: str, depth: int, plain: bool) -> str:
        a, b = (self.expression(type, self.between(0, depth - 1), plain) for _ in range(2))
        count = self.expression("int", 0, plain) if self.one_in(4) else self.literal("int")
        divisor = self.word("2 3 7 8 10 1000 (-1) (-4)") if self.one_in(2) else f"({b} | 1)"
        divisor = b if self.one_in(self.care) else divisor
        bits = self.word("bitCount numberOfLeadingZeros numberOfTrailingZeros reverseBytes signum")
        odd = 0.2 if plain else 1
        return self.choose(
            (4, lambda: f"({a} {self.word('& | ^')} {b})"),
            (3, lambda: f"({a} {self.word('<< >> >>>')} {count})"),
            (1, lambda: f"(({type}) ({self.word('byte short char')}) {a})"),
            (0.5, lambda: f"(~{a})"),
            (0.5, lambda: f"{BOXES[type]}.rotate{self.word('Left Right')}({a}, {count})"),
            (2 * odd, lambda: f"({a} {self.word('/ %')} {divisor})"),
            (odd, lambda: f"(({type}) {BOXES[type]}.{bits}({a}))"),
        )

    def real(self, type: str, depth: int, plain: bool) -> str:
        a, b = (self.expression(type, self.between(0, depth - 1), plain) for _ in range(2))
        return self.choose(
            (4, lambda: f"({a} {self.word('+ * /')} {b})"),
            (1, lambda: f"(({type}) Math.sqrt(Math.abs({a})))"),
            (1, lambda: f"(({type}) Math.{self.word('floor ceil rint')}({a}))"),
            (0 if plain else 0.2, lambda: f"({a} % 7)"),
        )

    def call(self, depth: int) -> str:
        """An `int` that comes from a method or an object."""
        x = self.expression("int", depth - 1)
        return self.choose(
            (3, lambda: f"{self.shape()}.apply({x})"),
            (0.2, lambda: f"((Square) {self.shape() if self.one_in(8) else 'square'}).apply({x})"),
            (1, lambda: f"{self.box()}.add({x})"),
            (1, lambda: f"{self.box()}.plus(new Box({x}, l0)).small"),
            (1, lambda: f"new Pair({x}, l1).first()"),
            (1, lambda: f"({self.local('int')}{self.word('++ --')})"),
            (3 * bool(self.helpers), lambda: f"{self.pick(self.helpers)}({x}, {self.box()})"),
        )
