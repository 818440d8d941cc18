# Install with `uv run pre-commit install`. The hooks run the locked tools, as CI does.
repos:
  - repo: local
    hooks:
      - id: ruff-check
        name: ruff check
        entry: uv run --locked ruff check --fix --force-exclude
        language: system
        types: [python]
        require_serial: true
      - id: ruff-format
        name: ruff format
        entry: uv run --locked ruff format --force-exclude
        language: system
        types: [python]
        require_serial: true
      - id: mypy
        name: mypy
        entry: uv run --locked mypy
        language: system
        files: /src/.*\.py$
        pass_filenames: false
      - id: uv-lock
        name: uv.lock is current
        entry: uv lock --check
        language: system
        files: (pyproject\.toml|uv\.lock)$
        pass_filenames: false
