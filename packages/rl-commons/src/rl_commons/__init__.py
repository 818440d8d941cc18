"""Learn from live outcomes which LLM provider to use, at a quality floor you choose."""
