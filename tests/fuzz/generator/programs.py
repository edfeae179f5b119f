"""Statements, methods and whole classes."""

from .loops import Loops
from .scope import KINDS, TYPES

# Enough loop turns for a method to get full code, lose it in a storm, and get it again.
TURNS = 170_000
CAUGHT = "RuntimeException RuntimeException ArithmeticException IndexOutOfBoundsException Failure"


def braces(lines: list[str]) -> str:
    return "{\n" + "".join(f"    {part}\n" for line in lines for part in line.split("\n")) + "}"


class Program(Loops):
    def block(self, depth: int, share: float = 1.0) -> str:
        with self.scaled(share):
            return braces([self.statement(depth) for _ in range(self.pick([1, 1, 2, 2, 3]))])

    def statement(self, depth: int) -> str:
        nests, inner = min(depth, 1), depth - 1
        return self.choose(
            (5, self.assignment),
            (4, lambda: self.store(self.between(0, 2), False)),
            (self.objects, self.object_statement),
            (1, self.jump),
            (3 * nests, lambda: self.loop(inner)),
            (2 * nests, lambda: f"if ({self.condition(1)}) {self.block(inner, 0.3)}"),
            (2 * nests, lambda: self.either(inner)),
            (nests / 2, lambda: self.switch(inner)),
            (nests, lambda: self.attempt(inner)),
            (nests * self.objects / 5, lambda: self.locked(inner)),
        )

    @property
    def objects(self) -> int:
        """How much of the program is about objects."""
        return 12 if len(self.kinds) == 1 else 2

    def assignment(self) -> str:
        type = self.pick(("int", "int", *TYPES))
        target = self.field(type) if self.one_in(4) else self.local(type)
        return f"{target} {self.word('= += += -=')} {self.expression(type, self.between(0, 3))};"

    def new_box(self) -> str:
        return f"new Box({self.expression('int', 1)}, {self.leaf('long', False)})"

    def object_statement(self) -> str:
        a, b = self.box(), self.box()
        return self.choose(
            (5, lambda: f"{a} = {self.new_box()};"),
            (2, lambda: f"{a} = {self.condition(0)} ? {self.new_box()} : {b};"),
            (1, lambda: f"{a} = {a}.plus({b});"),
            (1, lambda: "{ Box swap = b0; b0 = b1; b1 = swap; }"),
            (2, lambda: f"{a}.next = {self.pick([b, self.new_box()])};"),
            (1, lambda: f"if ({b}.next != null) {a} = {b}.next;"),
            (3, lambda: f"if ({self.condition(0)}) {self.word('escaped kept')} = {a};"),
            (1, lambda: f"if (rare) escaped = {self.word('t boxed')};"),
            (1, lambda: f"t = new int[] {{{self.leaf('int', False)}, t[0], {a}.small}};"),
            (0.3, lambda: f"t[{self.leaf('int', False)} & 1] += t[2];"),
            (1, lambda: f"boxed = {self.word('boxed 1')} + {self.expression('int', 0)};"),
            (1, lambda: f"{self.shape()}.visit({a});"),
            (3, lambda: f"{a}.small += {b}.small + {self.expression('int', 1)};"),
        )

    def jump(self) -> str:
        test = f"rare && {self.condition(0)}"
        if not self.counters or self.one_in(4):
            return f"if ({test}) throw new Failure({self.leaf('int', False)});"
        label = f"{self.pick(self.counters).name}Loop"
        if self.one_in(2):
            return f"if ({self.condition(1)}) continue {self.counters[-1].name}Loop;"
        late = f"({self.counter('int')} & 127) > {self.size // 2} && {self.condition(0)}"
        return f"if ({self.pick([test, late])}) {self.word('break break continue')} {label};"

    def loop(self, depth: int) -> str:
        plain = self.one_in(2 if self.objects < 10 else 4)
        counter, turns, text = self.head(plain)
        with self.looping(counter, turns):
            body = braces(self.plain_body()) if plain else self.block(depth)
        keyword = "do" if " do " in text else "for"
        return text.replace(f"{keyword} ", f"{counter.name}Loop: {keyword} ").replace("BODY", body)

    def either(self, depth: int) -> str:
        return f"if ({self.condition(1)}) {self.block(depth, 0.5)} else {self.block(depth, 0.5)}"

    def switch(self, depth: int) -> str:
        spread = self.pick([1, 1, 100])
        labels = [
            f"case {key * spread}" for key in self.random.sample(range(8), self.between(1, 4))
        ]
        arms = [
            f"{label}: {self.block(depth, 0.2)}{self.pick([' break;', ' break;', ''])}"
            for label in [*labels, "default"]
        ]
        return f"switch (({self.expression('int', 1)} & 7) * {spread}) {braces(arms)}"

    def attempt(self, depth: int) -> str:
        handler = braces(["note(e);", self.statement(0)])
        text = f"try {self.block(depth)} catch ({self.word(CAUGHT)} e) {handler}"
        return f"{text} finally {braces([self.assignment()])}" if self.one_in(4) else text

    def locked(self, depth: int) -> str:
        return f"synchronized ({self.word('b0 b1 b0 this t')}) {self.block(depth)}"

    def locals(self, first_int: str, first_box: str) -> list[str]:
        return [
            f"int i0 = {first_int}, i1 = offset, i2 = {self.literal('int')}, n = count;",
            f"long l0 = hash, l1 = {self.literal('long')};",
            f"long length = {2 * self.size + 40}L + (round & 1);",
            "float f0 = (float) fieldDouble, f1 = 1;",
            "double d0 = fieldDouble, d1 = i0;",
            f"Box b0 = {first_box}, b1 = new Box(i1, l0);",
            "int[] t = new int[3];",
            "Integer boxed = i0;",
            "Shape square = new Square();",
            *(f"{kind}[] {kind}X = {kind}A, {kind}Y = {kind}B;" for kind in self.kinds),
        ]

    def results(self) -> list[str]:
        """Statements that add some of the locals to the hash. The others are dead."""
        values = ["i0 + 31 * i2", "l0", "Float.floatToIntBits(f1)", "Double.doubleToLongBits(d1)"]
        values += ["b0.small + b0.large", "b1.small", "t[0] + t[1]", "boxed", "b0 == b1 ? 1 : 0"]
        return [f"mix({value});" for value in ["i1 ^ l1", *values] if not self.one_in(5)]

    def helper(self) -> str:
        # Its weight keeps its loops short, since it may be called from the innermost one.
        name, turns = self.fresh("helper"), self.turns
        with self.scaled(100):
            lines = [*self.locals("x", "box"), self.block(self.between(0, 1))]
            lines.append(f"return i0 + i1 + {self.expression('int', 1)};")
        self.turns = turns
        self.helpers.append(name)
        modifier = self.word("private private synchronized final")
        return f"{modifier} int {name}(int x, Box box) {braces(lines)}"

    def body(self) -> str:
        lines = [self.statement(2) for _ in range(self.between(0, 2))]
        while self.turns < self.size * 1.5:
            lines.insert(self.between(0, len(lines)), self.loop(2))
        if self.one_in(2):
            lines = [f"try {braces(lines)} catch (RuntimeException e) {{ note(e); }}"]
        lines += self.results()
        if self.one_in(3):
            lines = [f"do {braces(lines)} while (staysInMethod());"]
        return f"void body() {braces(self.locals('round', 'new Box(3, 4)') + lines)}"


def source(seed: int) -> str:
    """The class `P<seed>`."""
    program = Program(seed)
    methods = [program.helper() for _ in range(program.pick([0, 0, 1, 2]))]
    methods.append(program.body())
    kinds = sum(1 << KINDS.index(kind) for kind in program.kinds)
    rounds = int(TURNS / program.turns) + 30
    constructor = f"P{seed}() {{ super({program.size}, {rounds}, {kinds}); }}"
    members = braces([constructor, *methods])
    return f"import java.util.Objects;\n\nfinal class P{seed} extends Program {members}\n"
