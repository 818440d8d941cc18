"""Best play found by trying every action in every possible world of the real engine.

It shares nothing with the planner: rewards and rules come from stepping `StateMachine`, worlds are
told apart only by the responses, and their chances are worked out here from the pack's raw data.
"""

import copy
import itertools
import math

from arena_packs import act, machine_for, scenario_of

from supportops_arena.models.actions import DIAGNOSTICS


def finding_odds(causes, findings):
    def alone(signs):
        rest = {key: finding["odds"] for key, finding in findings.items() if key not in signs}
        left = 1 - sum(signs[key] for key in findings if key in signs)
        return {
            k: signs[k] if k in signs else left * rest[k] / sum(rest.values()) for k in findings
        }

    rows = [alone(c["signs"]) for c in causes if set(c["signs"]) & set(findings)] or [alone({})]
    return {key: sum(row[key] for row in rows) / len(rows) for key in findings}


def worlds(data, scenario):
    [symptom] = data["symptoms"].values()
    weights = {(key,): cause["weight"] for key, cause in symptom["causes"].items()}
    weights |= {tuple(pair["causes"]): pair["weight"] for pair in symptom["pairs"]}
    for keys, weight in weights.items():
        causes = [symptom["causes"][key] for key in keys]
        odds = [
            finding_odds(causes, symptom["diagnostics"][name])
            if name in symptom["diagnostics"]
            else {"(nothing)": 1}
            for name in DIAGNOSTICS
        ]
        for findings in itertools.product(*odds):
            chance = math.prod(row[key] for row, key in zip(odds, findings, strict=True))
            if chance:
                machine = machine_for(scenario, causes=keys, findings=findings)
                yield chance * weight / sum(weights.values()), machine


def clone(machine):
    twin = copy.copy(machine)
    vars(twin).update({k: v.copy() for k, v in vars(machine).items() if type(v) in (list, dict)})
    return twin


class BruteForce:
    def __init__(self, data, *, blind=False):
        self.scenario = scenario_of(data)
        self.blind = blind
        [symptom] = data["symptoms"].values()
        self.empty = [name for name in DIAGNOSTICS if name not in symptom["diagnostics"]]
        self.others = [str(m) for m in self.scenario.moves if m.action not in self.empty]
        #: For each state met: one of its machines, and the worth of each action.
        self.states = {}
        self.optimum = self.value(list(worlds(data, self.scenario)), frozenset())

    def value(self, group, done):
        first = group[0][1]
        key = (frozenset(m.hidden for _, m in group), done, first.observe().steps_remaining)
        if key not in self.states:
            # The diagnostics that the pack leaves empty are interchangeable, so one will do.
            unused = [name for name in self.empty if name not in done][:1]
            actions = [*self.others, *unused, "nonsense"]
            self.states[key] = first, {text: self.worth(group, done, text) for text in actions}
        return max(self.states[key][1].values())

    def worth(self, group, done, text):
        total, seen = 0.0, {}
        for chance, machine in group:
            twin = clone(machine)
            result = twin.step(act(text))
            total += chance * result.reward
            if not result.done:
                view = result.observation.problem_gone if self.blind else result.observation.message
                seen.setdefault(view, []).append((chance, twin))
        if result.observation.action_history[-1].verdict == "done":
            done |= {text}
        total += sum(sum(c for c, _ in part) * self.value(part, done) for part in seen.values())
        return total / sum(chance for chance, _ in group)
