# Large mispricing and little depth: size is the whole question.
version: 1
sigma_q: 4
k: 15
alpha: 0.5
