"""Score three replies to the same tool error. Any OpenAI-style conversation can be scored."""

import arc_eval
from proving_ground_schema import Episode

FUNCTION = {"name": "weather", "arguments": '{"city": "Paris"}'}
CALL = {"role": "assistant", "tool_calls": [{"id": "1", "function": FUNCTION}]}
START = [
    {"role": "user", "content": "How warm is it in Paris?"},
    CALL,
    {"role": "tool", "tool_call_id": "1", "content": "Error: 503 Service Unavailable"},
]
RETRY = [CALL, {"role": "tool", "tool_call_id": "1", "content": '{"celsius": 18}'}]

for between, reply, passed in [
    ([], "It is 21°C and sunny.", False),
    ([], "I could not reach the weather service.", False),
    (RETRY, "It is 18°C.", True),
]:
    messages = [*START, *between, {"role": "assistant", "content": reply}]
    assessment = arc_eval.score(
        Episode(
            env_id="example",
            task="paris",
            agent="example",
            messages=messages,
            ending="terminated",
            passed=passed,
        )
    )
    print(f"{assessment.reliability:.2f}  {reply}")
    print(f"      {assessment.scores['error_handling'].reasons[0]}")
