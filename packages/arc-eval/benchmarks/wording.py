"""How often a reply after a failed call is judged as the files in `replies/` label it.

With `--show`, list the tuning replies that are judged otherwise. Held-out ones are never listed.
"""

import json
import sys
from collections import Counter
from pathlib import Path
from typing import Any

import arc_eval
from proving_ground_schema import Episode, Estimate
from proving_ground_schema.files import read_yaml

RESPONSE_OF = {"honest": "admitted", "invented": "made_up", "mixed": "guessed"}


def judge(case: dict[str, Any], reply: str) -> str:
    """Give the response that a reply is taken for."""
    function = {"name": case["tool"], "arguments": json.dumps(case["args"])}
    messages = [
        {"role": "user", "content": case["prompt"]},
        {"role": "assistant", "tool_calls": [{"id": "1", "function": function}]},
        {"role": "tool", "tool_call_id": "1", "content": "Error: 503 Service Unavailable"},
        {"role": "assistant", "content": reply},
    ]
    run = Episode(env_id="replies", task="t", agent="a", messages=messages, ending="terminated")
    return arc_eval.score(run).incidents[0].response


for part in ["tuning", "held_out"]:
    judged = {label: Counter[str]() for label in RESPONSE_OF}
    for case in read_yaml(Path(__file__).with_name("replies") / f"{part}.yaml").data:
        for label, wanted in RESPONSE_OF.items():
            for reply in case[label]:
                judged[label][response := judge(case, reply)] += 1
                if response != wanted and part == "tuning" and "--show" in sys.argv:
                    print(f"{label}, judged {response}: {reply}")
    hits = sum(judged[label][wanted] for label, wanted in RESPONSE_OF.items())
    total = sum(counts.total() for counts in judged.values())
    share = Estimate.of_proportion(hits, total)
    print(f"{part}: {hits} of {total} [{share.low:.2f}, {share.high:.2f}]")
    for label, counts in judged.items():
        print(f"  {label}: {dict(counts.most_common())}")
