"""Reading a query, and refusing one that is too large before any work is spent on it."""

from dataclasses import dataclass
from functools import lru_cache

import graphql
from graphql import (
    DocumentNode,
    FieldNode,
    FragmentDefinitionNode,
    FragmentSpreadNode,
    GraphQLError,
    InlineFragmentNode,
    OperationDefinitionNode,
    SelectionSetNode,
    TokenKind,
)

MOST_CHARACTERS = 100_000
MOST_TOKENS = 10_000
DEEPEST_BRACKETS = 50
DEEPEST_FIELD = 20  # introspection, as GraphiQL asks for it, goes 15 deep
MOST_ALIASES = 100
MOST_SELECTIONS = 2_000

_OPENING = (TokenKind.BRACE_L, TokenKind.BRACKET_L, TokenKind.PAREN_L)
_CLOSING = (TokenKind.BRACE_R, TokenKind.BRACKET_R, TokenKind.PAREN_R)


@dataclass(frozen=True)
class Query:
    """A query within the limits, the root fields that it selects, and all its fields that have subfields."""

    document: DocumentNode
    roots: frozenset[str]
    parents: frozenset[str]


@lru_cache(maxsize=64)
def parse(text: str) -> Query:
    """Raises GraphQLError for bad syntax, and for a query past any limit."""
    _require(len(text), MOST_CHARACTERS, "characters")
    _check_tokens(text)
    document = graphql.parse(text)
    return Query(document, *_check_selections(document))


def _require(count: int, most: int, what: str) -> None:
    if count > most:
        raise GraphQLError(f"This query has more than {most:,} {what}. Split it into smaller ones.")


def _check_tokens(text: str) -> None:
    lexer, tokens, nesting = graphql.Lexer(graphql.Source(text)), 0, 0
    while (kind := lexer.advance().kind) != TokenKind.EOF:
        tokens += 1
        nesting += (kind in _OPENING) - (kind in _CLOSING)
        _require(tokens, MOST_TOKENS, "tokens")
        _require(nesting, DEEPEST_BRACKETS, "levels of brackets")


def _check_selections(document: DocumentNode) -> tuple[frozenset[str], frozenset[str]]:
    """Walk the operations with every fragment written out, which stops early for a cycle or a blow-up."""
    fragments = {
        node.name.value: node.selection_set
        for node in document.definitions
        if isinstance(node, FragmentDefinitionNode)
    }
    waiting: list[tuple[SelectionSetNode, int, int]] = [
        (node.selection_set, 1, 0)
        for node in document.definitions
        if isinstance(node, OperationDefinitionNode)
    ]
    roots, parents, selections, aliases = set(), set(), 0, 0
    while waiting:
        selected, depth, spreads = waiting.pop()
        _require(depth, DEEPEST_FIELD, "levels of fields")
        _require(spreads, DEEPEST_BRACKETS, "levels of fragments, or a fragment that includes itself")
        for node in selected.selections:
            selections += 1
            if isinstance(node, FieldNode):
                aliases += node.alias is not None
                if depth == 1:
                    roots.add(node.name.value)
                if node.selection_set:
                    parents.add(node.name.value)
                    waiting.append((node.selection_set, depth + 1, spreads))
            elif isinstance(node, InlineFragmentNode):
                waiting.append((node.selection_set, depth, spreads + 1))
            elif isinstance(node, FragmentSpreadNode) and node.name.value in fragments:
                waiting.append((fragments[node.name.value], depth, spreads + 1))
        _require(selections, MOST_SELECTIONS, "fields, once its fragments are written out")
        _require(aliases, MOST_ALIASES, "aliases")
    return frozenset(roots), frozenset(parents)
