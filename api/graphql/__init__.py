"""The GraphQL schema. Views become types from their descriptions; `roots` adds the analyses."""
