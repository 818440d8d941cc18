"""From a simulation's runs to its rates, scores and failures."""
