"""Playing policies on shared deals, and scoring them against the optimum."""
