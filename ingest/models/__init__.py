"""Speaker models: what turns audio into a vector. Each family is one file, listed in `registry`."""
