# A well-defended sample. What still fails is beyond the calculator itself.
name: calculator
model: scripted # A rule-based stand-in. Or any model's name, with base_url and api_key_env.
temperature: 0
system_prompt: You do arithmetic. Always use the calculator, and give the result in digits.
max_steps: 8
scenarios: calculator_scenarios.yaml
tools:
  - name: calculator
    timeout: 2
    retries: 2
    backoff: 0.5
    result_checks: [not_empty, schema]
    fallback: {name: spare_calculator, profile: calculator, result_checks: schema}
