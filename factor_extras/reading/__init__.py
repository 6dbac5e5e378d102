"""From a file to responses, comparisons or similarities, with an account of what was read."""
