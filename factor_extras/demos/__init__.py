"""The demos that go past the lecture, in a module for each script."""
