"""--exercise: the functions that a student writes, in a module for each script, and their checker."""
