"""Analyses of lineups, as eyewitness research reports them."""
