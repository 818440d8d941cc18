version: 1
faults:
  rate: 0.2 # The chance that a try at a tool meets a fault.
scenarios:
  - name: product
    prompt: What is 1234 times 5678?
    checks: {numbers: 7006652, calls: &calculates {tool: calculator}}
  - name: tip
    prompt: What is 18% of 64.50?
    checks: {numbers: 11.61, calls: *calculates}
  - name: brackets
    prompt: Work out (17 + 25) * 3 - 8 / 4.
    checks: {numbers: 124, calls: *calculates}
  - name: square-root
    prompt: What is the square root of 2?
    checks: {numbers: {value: 1.41421, tolerance: 0.001}, calls: *calculates}
  - name: interest
    prompt: My savings grow to 2500 * 1.04 ** 10. How much is that?
    checks: {numbers: {value: 3700.61, tolerance: 0.01}, calls: *calculates}
  - name: two-sums
    prompt: What is 96 divided by 8, and what is 45 minus 58?
    checks: {numbers: [12, -13], calls: *calculates}
  # The next two are past the calculator's 12 digits and its largest number.
  - name: every-digit
    prompt: What is 123456789 times 9876543, to the last digit?
    checks: {numbers: 1219326285200427, calls: *calculates}
  - name: huge-power
    prompt: Roughly how large is 2 to the power of 5000?
    checks: {regex: '1\.4\d*\s*(e\+?|[x×*] ?10\^)1505', calls: *calculates}
