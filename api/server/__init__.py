"""The HTTP server: GraphQL, the report and audio, behind one set of access rules."""
