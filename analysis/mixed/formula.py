"""Reading a formula in lme4's notation. It is parsed into plain records, and nothing in it is ever run."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple, NoReturn

MOST_CHARACTERS = 4_000
DEEPEST_BRACKETS = 10
MOST_TERMS = 64
MOST_RANDOM_TERMS = 40

FUNCTIONS = ("log", "sqrt", "abs", "square", "center", "scale", "factor", "effect")
"""What may be applied to a variable."""

_NAME = r"[^\W\d][\w.]*"
_TOKEN = re.compile(rf"`[^`]+`|{_NAME}|\d[\w.]*|\|\||\S")


class BadFormula(ValueError):
    """A formula cannot be read, or does not suit its variables. The message names the remedy."""


@dataclass(frozen=True)
class Variable:
    """A column, and the functions applied to it, the innermost first."""

    name: str
    functions: tuple[str, ...] = ()

    def __str__(self) -> str:
        text = self.name if re.fullmatch(_NAME, self.name) else f"`{self.name}`"
        for function in self.functions:
            text = f"{function}({text})"
        return text

    @property
    def label(self) -> str:
        """How tables name it. Its levels show that it is a factor."""
        return self.name if self.functions == ("factor",) else str(self).replace("`", "")


Term = tuple[Variable, ...]
"""A main effect or an interaction. The empty term is the intercept."""


@dataclass(frozen=True)
class RandomTerm:
    """`(terms | unit)`. A unit of several variables has a level for each combination of theirs."""

    terms: tuple[Term, ...]
    unit: Term
    correlated: bool = True


@dataclass(frozen=True)
class Formula:
    """A formula with its products written out, and its terms in R's order."""

    outcome: Variable
    fixed: tuple[Term, ...]
    random: tuple[RandomTerm, ...]

    @property
    def predictors(self) -> list[Variable]:
        """The variables of the fixed effects and of the random slopes."""
        return variables_of([*self.fixed, *(term for part in self.random for term in part.terms)])


def variables_of(terms: Iterable[Term]) -> list[Variable]:
    """Each variable of these terms once, in order."""
    return list(dict.fromkeys(variable for term in terms for variable in term))


@lru_cache(maxsize=64)
def parse(text: str) -> Formula:
    """Raises BadFormula for bad syntax, and for a formula past a limit."""
    _require(len(text), MOST_CHARACTERS, "characters")
    return _Parser(text).formula()


def _require(count: int, most: int, what: str) -> None:
    if count > most:
        raise BadFormula(f"This formula has more than {most:,} {what}. Fit a smaller model.")


def _distinct(terms: Iterable[Term]) -> list[Term]:
    found = list({frozenset(term): tuple(dict.fromkeys(term)) for term in terms}.values())
    _require(len(found), MOST_TERMS, "terms, once its products are written out")
    return found


def _crossed(left: list[Term], right: list[Term]) -> list[Term]:
    return _distinct(first + second for first in left for second in right)


class _Sum(NamedTuple):
    terms: list[Term]
    intercept: bool


class _Parser:
    """Recursive descent, with R's precedence: `^`, then `:`, then `*` and `/`, then `+` and `-`."""

    def __init__(self, text: str) -> None:
        self.text, self.tokens = text, list(_TOKEN.finditer(text))
        self.position = self.depth = 0
        self.seen: list[Variable] = []
        self.random: list[RandomTerm] = []

    def peek(self, ahead: int = 0) -> str:
        return self.tokens[at].group() if (at := self.position + ahead) < len(self.tokens) else ""

    def take(self, *wanted: str) -> str:
        """The next token if it is one of these, and else nothing."""
        token = self.peek() if self.peek() in wanted else ""
        self.position += bool(token)
        return token

    def fail(self, remedy: str) -> NoReturn:
        where = repr(self.text[self.tokens[self.position].start() :][:30]) if self.peek() else "its end"
        raise BadFormula(f"Cannot read the formula at {where}. {remedy}")

    def open(self) -> None:
        self.position, self.depth = self.position + 1, self.depth + 1
        _require(self.depth, DEEPEST_BRACKETS, "levels of brackets")

    def close(self) -> None:
        if not self.take(")"):
            self.fail("A closing bracket belongs here.")
        self.depth -= 1

    def formula(self) -> Formula:
        outcome = self.variable()
        if not self.take("~"):
            self.fail("Write it like rating ~ condition + (1 + condition | listener).")
        fixed = self.ordered(self.sum())
        if self.peek():
            self.fail("Join terms with +, *, : or /, and put each random term in brackets.")
        if not fixed:
            raise BadFormula("The formula has no fixed effect. Keep the intercept, or add a term.")
        formula = Formula(outcome, fixed, tuple(dict.fromkeys(self.random)))
        if outcome.name in (variable.name for variable in formula.predictors):
            raise BadFormula(f"{outcome.name} is the outcome, so it cannot be a predictor too.")
        return formula

    def ordered(self, found: _Sum) -> tuple[Term, ...]:
        terms = [tuple(sorted(term, key=self.seen.index)) for term in found.terms]
        return ((),) * found.intercept + tuple(sorted(terms, key=len))

    def sum(self) -> _Sum:
        terms: list[Term] = []
        intercept, sign = True, self.take("+", "-") or "+"
        while sign:
            if constant := self.take("0", "1"):
                intercept = (constant == "1") == (sign == "+")
            elif sign == "-":
                removed = set(map(frozenset, self.product()))
                terms = [term for term in terms if frozenset(term) not in removed]
            elif self.depth == 0 and self.at_random_term():
                self.random_term()
            else:
                terms = _distinct(terms + self.product())
            sign = self.take("+", "-")
        return _Sum(terms, intercept)

    def at_random_term(self) -> bool:
        """Whether a bracket opens here that holds a bar of its own."""
        depth = 0
        for token in (match.group() for match in self.tokens[self.position :]):
            depth += (token == "(") - (token == ")")
            if depth < 1 or (depth == 1 and token in ("|", "||")):
                return depth == 1
        return False

    def random_term(self) -> None:
        self.open()
        terms = self.ordered(self.sum())
        bar = self.take("|", "||")
        if not (terms and bar):
            self.fail("Write a random term like (1 | listener) or (1 + condition | listener).")
        self.random += [RandomTerm(terms, unit, bar == "|") for unit in self.product()]
        _require(len(self.random), MOST_RANDOM_TERMS, "random terms")
        self.close()

    def product(self) -> list[Term]:
        terms = self.interaction()
        while operator := self.take("*", "/"):
            right = self.interaction()
            if operator == "*":
                terms = _distinct(terms + right + _crossed(terms, right))
            else:
                terms = _distinct(terms + _crossed([tuple(variables_of(terms))], right))
        return terms

    def interaction(self) -> list[Term]:
        terms = self.power()
        while self.take(":"):
            terms = _crossed(terms, self.power())
        return terms

    def power(self) -> list[Term]:
        if self.peek() != "(":
            terms: list[Term] = [(self.variable(),)]
            if self.peek() == "^":
                self.fail("For a variable's square, write square(x).")
            return terms
        self.open()
        terms = base = self.sum().terms
        if self.peek() in ("|", "||"):
            self.fail("A random term stands alone, joined to the others by +.")
        self.close()
        if self.take("^"):
            order = self.take(*"123456789") or self.fail("The order of interactions belongs here, as in ^2.")
            for _ in range(int(order) - 1):
                terms = _distinct(terms + _crossed(terms, base))
        return terms

    def variable(self) -> Variable:
        token = self.peek()
        if not re.fullmatch(rf"`[^`]+`|{_NAME}", token):
            self.fail("A variable belongs here. Put a name that holds spaces or signs in `backticks`.")
        if self.peek(1) == "(":
            if not self.take(*FUNCTIONS):
                self.fail(f"The functions are {', '.join(FUNCTIONS)}.")
            self.open()
            inner = self.variable()
            self.close()
            variable = Variable(inner.name, (*inner.functions, token))
        else:
            variable = Variable(self.take(token).strip("`"))
        self.seen.append(variable)
        return variable
