"""The command line: its flags, many worlds, and the progress line."""
