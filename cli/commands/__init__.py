"""One module for each command or family of commands. Importing a module registers it."""
