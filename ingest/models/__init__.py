"""Speaker models: what turns audio into a vector. Only the modules that need torch import it."""
