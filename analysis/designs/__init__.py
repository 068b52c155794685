"""The designs of listening experiments, as pure and seeded functions from speakers to trials."""
