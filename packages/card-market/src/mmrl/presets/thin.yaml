# An accurate maker and little depth: almost nothing to win.
version: 1
sigma_q: 0.5
k: 10
display_cap: 10
