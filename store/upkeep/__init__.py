"""Looking after a whole store: undoing, checking, backing up, upgrading and moving it."""
