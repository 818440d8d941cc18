"""Run an agent under tool faults, and find out why it fails."""
