"""The arena behind the interfaces that trainers use."""
