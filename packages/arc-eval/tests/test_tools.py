from contextlib import closing, suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from arc_eval.tools.base import ToolError
from arc_eval.tools.calculator import Calculator
from arc_eval.tools.database import MAX_ROWS, Database
from arc_eval.tools.weather import Weather

ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "


@pytest.fixture
def database():
    with closing(Database()) as opened:
        yield opened


async def test_the_weather_converts_units_and_currency():
    args = {"city": " paris, France", "units": "fahrenheit", "currency": "JPY"}
    result = await Weather().call(args)
    assert (result["temperature"], result["daily_cost"]) == (64.4, 30200)


@pytest.mark.parametrize(
    ("expression", "result"),
    [
        ("2 * (3 + 4)", 14),
        (" 2^10", 1024),
        ("1 / 3", 0.333333333333),
        ("9007199254740993", 9.00719925474e15),
    ],
)
async def test_the_calculator_keeps_twelve_digits(expression, result):
    assert (await Calculator().call({"expression": expression}))["result"] == result


@pytest.mark.parametrize("expression", ["9 ** 9 ** 9 ** 9", "1e308 * 10", "exp(1000)", "9" * 400])
async def test_the_calculator_overflows(expression):
    with pytest.raises(ToolError) as error:
        await Calculator().call({"expression": expression})
    assert error.value.kind == "overflow"


@pytest.mark.parametrize(
    "expression",
    [
        "",
        "1 / 0",
        "open('x')",
        "().__class__",
        "'a' * 999999999",
        "1j",
        "x = 1",
        "1 << 99",
        "sqrt",
        "\0",
        "\ud800",
    ],
)
async def test_the_calculator_refuses_what_is_not_arithmetic(expression):
    with pytest.raises(ToolError) as error:
        await Calculator().call({"expression": expression})
    assert error.value.kind == "invalid_arguments"


@given(
    st.lists(
        st.sampled_from([*"0129.+-*/%^(),'[]", " ", "sqrt", "round", "e", "1e308"]), max_size=12
    )
)
async def test_any_expression_gives_a_float_or_a_tool_error(parts):
    with suppress(ToolError):
        assert isinstance(
            (await Calculator().call({"expression": " ".join(parts)}))["result"], float
        )


def test_a_write_lasts_for_its_run_alone(database):
    assert database.execute("DELETE FROM orders WHERE status = 'open'")["rows_changed"] == 4
    assert database.execute("SELECT count(*) FROM orders")["rows"] == [[3]]
    with closing(Database()) as fresh:
        assert fresh.execute("SELECT count(*) FROM orders")["rows"] == [[7]]


@pytest.mark.parametrize(
    "sql",
    [
        "ATTACH 'out.db' AS o",
        "VACUUM INTO 'out.db'",
        "PRAGMA max_page_count = 9999",
        "SELECT random()",
    ],
)
def test_the_database_cannot_reach_outside_itself(database, tmp_path, sql):
    with pytest.raises(ToolError) as error:
        database.execute(sql)
    assert error.value.kind == "permission"
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "sql",
    [
        ENDLESS + "SELECT count(*) FROM n",
        "SELECT zeroblob(1000000000)",
        ENDLESS + "INSERT INTO customers (name, city) SELECT hex(zeroblob(2000)), '' FROM n",
    ],
)
def test_a_costly_statement_is_stopped(database, sql):
    with pytest.raises(ToolError) as error:
        database.execute(sql)
    assert error.value.kind == "too_costly"
    assert database.execute("SELECT count(*) FROM customers")["rows"] == [[6]]


def test_the_bound_on_work_is_for_each_statement(database):
    sql = ENDLESS + "SELECT count(*) FROM (SELECT i FROM n LIMIT 2000)"
    assert [database.execute(sql)["rows"] for _ in range(20)] == [[[2000]]] * 20


def test_a_long_result_is_cut_and_says_so(database):
    result = database.execute(ENDLESS + "SELECT i, x'00ff', 1e999 FROM n")
    assert (len(result["rows"]), result["more_rows"]) == (MAX_ROWS, True)
    assert result["rows"][0] == [1, "00ff", "inf"]


@pytest.mark.parametrize(
    ("sql", "writes"),
    [
        ("  select replace(name, 'a', 'b') from customers", False),
        ("WITH x AS (SELECT 1) SELECT * FROM x", False),
        ("WITH x AS (SELECT 1)\nDELETE FROM orders", True),
        ("-- select\nUpdate orders SET quantity = 1", True),
    ],
)
def test_a_statement_is_known_as_a_write_before_it_runs(database, sql, writes):
    assert database.writes({"sql": sql}) is writes
    assert bool(database.execute(sql)["rows_changed"]) is writes
