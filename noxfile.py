"""The workspace's tasks. Start them with `uv run nox -s NAME`, which installs what they need."""

from pathlib import Path

import nox

nox.options.default_venv_backend = "none"
nox.options.sessions = ["lint", "types", "tests"]

ROOT = Path(__file__).parent


@nox.session
def demo(session: nox.Session) -> None:
    """Show the four packages at work. It needs no key, Docker or database server."""
    session.run("python", "demo.py")


@nox.session
def tests(session: nox.Session) -> None:
    """Run every test, and write JUnit and HTML reports to reports/. Arguments go to pytest."""
    session.run(
        "pytest",
        "--numprocesses=auto",
        "--maxprocesses=4",
        "--dist=loadfile",
        "--junitxml=reports/junit.xml",
        "--html=reports/tests.html",
        "--self-contained-html",
        *session.posargs,
        env={"OPENBLAS_NUM_THREADS": "1"},  # The workers already fill the cores.
    )


@nox.session
def lint(session: nox.Session) -> None:
    """Check style, formatting and the direction of imports."""
    session.run("ruff", "check")
    session.run("ruff", "format", "--check")
    members = [*ROOT.glob("shared/*/.importlinter"), *ROOT.glob("packages/*/.importlinter")]
    for contracts in [ROOT / ".importlinter", *sorted(members)]:
        session.run("lint-imports", str(contracts.relative_to(ROOT)), silent=True)


@nox.session
def types(session: nox.Session) -> None:
    """Check the source with mypy --strict."""
    session.run("mypy", "--strict")


@nox.session
def docs(session: nox.Session) -> None:
    """Build the manual into docs/_build, with warnings as errors."""
    build = ["sphinx-build", "--fail-on-warning", "--fresh-env", "--quiet", "docs", "docs/_build"]
    session.run("uv", "run", "--group=docs", *build)


@nox.session
def install(session: nox.Session) -> None:
    """Install each committed member alone, with pip and with uv, and use it outside the clone."""
    session.run("pytest", "-m", "install", "tests/test_install.py", *session.posargs)
