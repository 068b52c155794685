"""The GraphQL schema. Its types and root fields are made from the descriptions of views and analyses."""
