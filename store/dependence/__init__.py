"""What rests on what. `rules` states it once, for `commit` to act on and for `undo` to heed."""
