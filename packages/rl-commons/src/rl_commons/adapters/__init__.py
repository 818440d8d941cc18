"""The learners, put to work on real choices."""
