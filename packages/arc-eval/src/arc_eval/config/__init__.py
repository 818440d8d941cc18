"""What users write: an agent's config and its scenarios."""
