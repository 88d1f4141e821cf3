"""Random rules in the Python that a rule may use, and their meaning on CPython and on the kernel.

A rule holds many snippets, because compiling is slow. `p.case` chooses one.
"""

import ast
import math
import random
import re
import textwrap
from dataclasses import replace
from pathlib import Path
from types import ModuleType

from support.running import plan_of
from swarmrig.analysis.check import trial
from swarmrig.analysis.check.kernel import on_kernel
from swarmrig.analysis.check.runtimes import Trial
from swarmrig.errors import InputError
from swarmrig.model.rules.rule import blaming

OPTIONS, TURNS = 24, 12

FRAME = """
import math

PARAMETERS = {"case": 0, "half": 0.5, "flag": True}
WHOLES = [0, 1, -1, 2, 3, -3, 7, 63, 64, 2**31, 2**53 + 1, -(2**53) - 1, 2**62, 2**63 - 1, -(2**63)]
FLOATS = [0.0, -0.0, 0.5, -0.5, 1.0, 2.5, -1.5, 2.675, 1e-300, 710.0, 2.0**53, 2.0**63, 1e308]
MIXED = [1, 0.5, -2, 1.0, math.inf, 0]
PAIR = (2, 0.25)

def start(me, p):
    me.real = me.rest = me.share = 0.0
    me.count = 0
    me.wholes = [1, 2, 3]
    me.floats = [0.5, 1, -2.0]
    me.recent = [0.0, 1.5, 3]
    me.older = [4, 2.5, 1]

def draw(world):
    kind = world.below(8)
    if kind == 0:
        return WHOLES[world.below(len(WHOLES))]
    if kind == 1:
        return FLOATS[world.below(len(FLOATS))]
    return world.below(25) / 4 - 3 if kind < 4 else world.below(8) - 3

def bump(robot, step=1):
    robot.count += step
    return robot.count % 3

def spoil(values, value):
    values[-1] = value
    return values

def digest(values):
    total = len(values)
    for value in values:
        total = total * 3 + value % 101
    return total
"""
TICK = """
async def tick(me, p, world):
    a, b, c = draw(world), draw(world), draw(world)
    result = 0
{cases}
    me.real = float(result)
    me.rest = result % 1000003
"""

# N is a number, I an index, C a condition, L a list, V a variable, W a variable that holds a list
# and B a block. Each other letter stands for itself.
LEAVES = [*"abcabcabc", "0", "1", "2", "-1", "0.5", "-2.0", "True", "False", "p.half", "p.flag"]
LEAVES += ["me.count", "me.share", "me.opinion", "bump(me)", "world.below(3)"]
ARITHMETIC = [f"(N {sign} N)" for sign in ("+", "-", "*", "/", "//", "%") * 2] + [
    *("(N ** min(N, 70))", "(N ** -I)", "(N << min(I * 30, 70))", "(int(N) >> I)"),
    *("(int(N) & I)", "(I | N)", "(I ^ I)", "(~I)", "(-N)", "(+N)", "(C)", "(C)"),
    *("(N and N)", "(N or N)", "(N or N and N)", "(N if C else N)", "(V := N)", "bool(N)"),
    *("min(N, N)", "max(N, N, N)", "abs(N)", "int(N)", "float(N)", "round(N)", "round(N, 2)"),
    *("divmod(N, N)[I % 2]", "bump(me, step=I)", "(await world.ask())", "world.random()"),
]
MATH = [
    *(f"math.{name}(N)" for name in ("floor", "ceil", "trunc", "sqrt", "log", "exp", "acos")),
    *(f"math.{name}(N)" for name in ("isnan", "isfinite", "log2", "sin", "atanh", "cosh")),
    *(f"math.{name}(N, N)" for name in ("pow", "log", "fmod", "copysign", "atan2")),
    *("math.gcd(I, N)", "math.ldexp(N, N)"),
]
OF_LISTS = [
    *("L[I]", "L[I]", "L[N]", "len(L)", "sum(L)", "min(L)", "max(L)", "L.count(N)", "L.index(I)"),
    *(
        "W.pop()",
        "W.pop(I)",
        "digest(L)",
        "digest(L)",
        "PAIR[I]",
        "(N, N, N)[I]",
        "[M, M][I][I]",
        "(N, L)[0]",
    ),
    *("sum(v * a for v in L if v)", "max(L, key=lambda v: -abs(v - b))", "any(L)", "all(L)"),
    *(
        "any(bump(me) > v for v in L)",
        "all(v < c for v in L)",
        "max((v, i) for i, v in enumerate(L))[1]",
    ),
]
CONDITIONS = [f"N {sign} N" for sign in ("<", "<=", "==", "!=", ">", ">=")] + [
    *("N < N <= N", "not N", "N", "(C) and (C)", "(C) or (C)", "not (C)"),
]
LIST_CONDITIONS = ["bool(L)", "not L", "N in L", "N not in L", "L == L", "L < L"]
LIST_CONDITIONS += ["(N, N) >= (N, N)", "N in range(I, 3)", "N in (1, 2.5)"]
OWN_LISTS = ["xs", "ys", "xs", "ys", "me.recent", "me.older"]
NEW_LISTS = [
    *(
        "[N, N]",
        "([N] * I)",
        "(I * L)",
        "(L + L)",
        "L[:]",
        "L[I:]",
        "L[I:I]",
        "L[::I]",
        "L[I:I:-1]",
    ),
    *("list(L)", "L.copy()", "sorted(L)", "sorted(L, reverse=bool(C))", "list(range(I, I, I))"),
    *("[v + a for v in L]", "[v * w for v, w in zip(L, L) if v != b]", "list(reversed(L))"),
    *("sorted(L, key=abs)", "spoil(W, N)", "(W or W)", "(W if C else W)"),
]
STATEMENTS = [
    *("V = N", "V = N", "V = V = N", "V += N", "V -= N", "V *= N", "V /= N", "V //= N", "V %= N"),
    *("V, V = N, N", "a, b = b, a", "me.share = N % 50", "me.share += I", "me.count -= I"),
    *("me.opinion = I % 3", "if C:\nB", "if C:\nB\nelse:\nB", "if C:\n    return N"),
    *("for V in range(I):\nB", "for _ in range(3):\nB\n    if C:\n        break\nelse:\nB"),
    *("while bump(me) and (C):\nB", "if C:\n    late = N\nV = late", "assert (C) or (C) or a"),
    "best = None\nif C:\n    best = N\nif best is None or best < b:\n    best = N\nV = +best",
]
LIST_STATEMENTS = [
    *("X = M", "X = M", "X = W", "xs, ys = ys, xs", "W[I] = N % 9", "W[I] += I", "X.append(N)"),
    *("X += L", "X *= I", "X.extend(L)", "X.insert(I, N)", "X.remove(I)", "X.clear()"),
    *("W.sort()", "W.reverse()", "del X[I]", "del X[I:I]", "X[I:I] = L", "X[::2] = L"),
    *("me.floats[:2] = me.floats[1:]", "me.wholes.sort()", "me.floats.reverse()"),
    *("V, V, V = L", "W[0], W[I] = W[I], W[0]", "me.wholes[I] += I", "me.floats[I] = N % 9"),
    *("me.recent, me.older = me.older, me.recent", "me.older = me.older[1:] + [N % 9]"),
    *("me.older = me.recent\nme.recent = [I] * 3", "me.recent.append(I)\nme.recent.pop(0)"),
    *("for V in L:\n    W[-1] = I", "for V, V in enumerate(L, I):\n    V += N"),
    *(
        "for V in reversed(L):\n    W[0] = I",
        "grid = [[I] * 2] * 2\ngrid[I][I] = N\nV = grid[0][0]",
    ),
    "pairs = []\nfor v in L:\n    pairs.append((-v, bump(me)))\nV = sorted(pairs)[0][1]",
]


class Writer:
    def __init__(self, seed, has_lists):
        self.rng = random.Random(seed)
        more = has_lists * 1
        self.forms = {
            "N": ARITHMETIC + MATH + OF_LISTS * more,
            "C": CONDITIONS + LIST_CONDITIONS * more,
            "L": [*OWN_LISTS, *NEW_LISTS, "me.wholes", "me.floats", "MIXED"],
            "M": NEW_LISTS,
            "I": ["world.below(3)", "bump(me)", "(world.below(7) - 3)", "bool(C)", "-1", "0", "2"],
            "S": STATEMENTS + LIST_STATEMENTS * 2 * more,
        }
        self.leaves = {
            "N": LEAVES,
            "C": ["a < b", "c"],
            "L": [*OWN_LISTS, "me.wholes", "me.floats", "MIXED"],
            "M": ["[a, b]"],
            "I": ["world.below(3)", "(world.below(5) - 2)", "bump(me)", "-1", "1"],
            "S": ["V = N", "V += N"],
            "V": "abc",
            "W": OWN_LISTS,
            "X": ["xs", "ys"],
        }
        self.has_lists = has_lists

    def write(self, kind, depth):
        if kind == "B":
            return textwrap.indent(self.write("S", depth), "    ")
        goes_on = depth > 0 and kind in self.forms and (kind == "S" or self.rng.random() < 0.7)
        form = self.rng.choice((self.forms if goes_on else self.leaves)[kind])
        # Python allows no `:=` in the sequence of a comprehension.
        while True:
            text = re.sub(r"\b[NICLMVWXB]\b", lambda hole: self.write(hole[0], depth - 1), form)
            if not (re.search(r" for |key=", form) and re.search(":=|await", text)):
                return text

    def snippet(self, name):
        body = [self.write("S", 3) for _ in range(2)]
        result = f"({self.write('N', 2)}) if world.below(2) else (a, b, c)[world.below(3)]"
        if self.has_lists:
            body.insert(0, "xs = [a, 1, c]\nys = [2, b % 5, 0.5]")
            body.append("if world.below(2):\n    return digest(xs) - digest(ys)")
        text = textwrap.indent("\n".join([*body, f"return {result}"]), "    ")
        return f"\nasync def {name}(me, p, world, a, b, c):\n{text}\n"


def random_rule(seed, count, has_lists):
    writer = Writer(seed, has_lists)
    snippets = [writer.snippet(f"case_{n}") for n in range(count)]
    call = "    if p.case == {0}:\n        result = await case_{0}(me, p, world, a, b, c)"
    return FRAME + "".join(snippets) + TICK.format(cases="\n".join(map(call.format, range(count))))


class _Limited(ast.NodeTransformer):
    """Python, but for the kernel's limits: 64 bits, and no complex numbers."""

    def visit_BinOp(self, node):
        self.generic_visit(node)
        return ast.copy_location(ast.Call(ast.Name("limited", ast.Load()), [node], []), node)

    visit_UnaryOp = visit_Call = visit_BinOp

    def visit_AugAssign(self, node):
        self.generic_visit(node)
        changed = ast.unparse(node.target)
        if isinstance(node.target, ast.Subscript):  # its index may have effects
            changed = f"tuple({ast.unparse(node.target.value)})"
        (check,) = ast.parse("\n" * (node.lineno - 1) + f"limited({changed})").body
        return [node, check]


def _limited(value):
    if isinstance(value, complex):
        raise ValueError("complex")
    for part in value if isinstance(value, tuple) else [value]:
        if isinstance(part, int) and not -(2**63) <= part < 2**63:
            raise OverflowError("64 bits")
    return value


def _on_cpython(rule, module, setting):
    snapshots = []
    try:
        with blaming(rule.path):
            snapshots.extend(trial.snapshots(module, rule.p, *setting))
    except InputError as error:
        return snapshots, str(error)
    return snapshots, None


def _exactly(value):
    """Tells 1 from 1.0 and 0.0 from -0.0. A library's last digits may differ."""
    if isinstance(value, dict):
        return {key: _exactly(part) for key, part in value.items()}
    if isinstance(value, list):
        return [_exactly(part) for part in value]
    return int(value) if isinstance(value, int) else "nan" if math.isnan(value) else repr(value)


# What the kernel may refuse in a turn that Python would finish
KNOWN_LIMITS = "as long as `start`|would be one list|NaN in a list|NaN has no|in place of a float"


def differences(source, count):
    """A description of each, and the numbers of turns that both finished and that both failed."""
    Path("rule.py").write_text(source)
    plan = plan_of(engine="kernel", rule={"file": "rule.py"}, arms={"count": OPTIONS})
    module = ModuleType("reference")
    module.limited = _limited
    tree = ast.parse(source)
    for node in tree.body:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            _Limited().visit(node)
    exec(compile(ast.fix_missing_locations(tree), plan.rule.path, "exec"), vars(module))
    found, finished, failed = [], 0, 0
    for case in range(count):
        rule = replace(plan.rule, parameters=plan.rule.parameters | {"case": case})
        for opinion in range(OPTIONS + 1):
            setting = Trial(opinion, TURNS, measures=False, is_batched=True)
            got, error, _ = on_kernel(replace(plan, rule=rule), setting)
            if error and re.search(rf"line \d+: .*({KNOWN_LIMITS})", error):
                setting, error = setting._replace(turns=len(got)), None
            expected, expected_error = _on_cpython(rule, module, setting)
            ours, theirs = ([_exactly(s["me"]) for s in each] for each in (expected, got))
            calls = [s["calls"] for s in expected] == [s["calls"] for s in got]
            if ours != theirs or not calls or _gist(error) != _gist(expected_error):
                pairs = [pair for pair in zip(ours, theirs, strict=False) if pair[0] != pair[1]]
                found.append(f"case_{case}: {pairs[:1] or [expected_error, error]}")
                break
            finished, failed = finished + len(got), failed + bool(error)
    return found, finished, failed


def _gist(error):
    """The line and the kind of exception."""
    return error and re.sub(r"^.*?(line \d+: \w+).*", r"\1", error, flags=re.DOTALL)
