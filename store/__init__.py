"""The system of record, its one write path, and the snapshot that is published from it."""
