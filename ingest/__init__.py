"""Everything that writes: `readers` read, `corpora` and `studies` check and store, `compute` derives."""
