# One round in ten changes what a rank is worth.
version: 1
event_odds:
  none: 0.5
  remap_value: 0.1
