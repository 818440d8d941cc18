# A sample that retries, even when a write may already have landed.
name: database
model: scripted # A rule-based stand-in. Or any model's name, with base_url and api_key_env.
temperature: 0
system_prompt: You look after a shop's database. Use SQL, and change only what you are asked to.
max_steps: 8
scenarios: database_scenarios.yaml
tools:
  - name: database
    timeout: 5
    retries: 2
    backoff: 1
    retry_writes: true # Repeats a write whose reply was lost.
