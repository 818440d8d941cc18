"""The shipped levels keep the promises that the manual makes of them."""

import math
import re
from collections import Counter

import pytest
from arena_packs import act, machine_for

from supportops_arena import check
from supportops_arena.models.actions import DIAGNOSTICS
from supportops_arena.scenarios.generator import TicketGenerator
from supportops_arena.scenarios.loading import level_scenario
from supportops_arena.scenarios.scenario import Scenario

NAMED = {
    "easy": "adapter_disabled airplane_mode wrong_ssid wrong_password corrupt_dns_cache "
    "dhcp_pool_exhausted",
    "medium": "expired_password mfa_drift client_version_mismatch split_tunnel_dns firewall_block "
    "expired_certificate",
    "hard": "token_service_hung ldap_replication_lag zone_transfer_failure proxy_cascade "
    "broken_certificate_chain storage_back_end",
}


def pack_of(level):
    return level_scenario(level, "train").pack


def texts_of(level):
    pack = pack_of(level)
    return [text for name in pack.symptoms for _, text in pack.wordings_of(name)]


def test_a_level_has_twelve_causes_and_each_symptom_four_with_a_fix_and_a_team(level):
    symptoms = pack_of(level).symptoms.values()
    names = {name for symptom in symptoms for name in symptom.causes}
    assert len(names) >= 12
    assert names >= set(NAMED[level].split())
    for symptom in symptoms:
        assert len(symptom.causes) >= 4
        assert {bool(cause.team) for cause in symptom.causes.values()} == {True, False}
        assert symptom.article


def test_each_diagnostic_has_three_findings_and_none_is_proof(level):
    for runbook in level_scenario(level, "train").runbooks.values():
        assert [len(findings) for findings in runbook.findings] == [3] * 8
        assert len(runbook.fixes) <= 6
        assert all(0 < p < 1 for case in runbook.cases for row in case.odds for p in row)


def test_every_text_has_several_wordings_in_each_split(level):
    assert all(len(text.train) >= 2 and len(text.test) >= 2 for text in texts_of(level))


def test_train_and_test_share_no_wording_even_across_levels():
    texts = [text for level in NAMED for text in texts_of(level)]
    train = {wording.casefold() for text in texts for wording in text.train}
    assert train.isdisjoint(wording.casefold() for text in texts for wording in text.test)


def test_only_hard_has_double_faults_and_its_splits_share_none():
    def pairs(level, split):
        books = level_scenario(level, split).runbooks.values()
        return {frozenset(c.causes) for book in books for c in book.cases if len(c.causes) == 2}

    assert not pairs("easy", "train") | pairs("medium", "train")
    assert len(pairs("hard", "train")) == len(pairs("hard", "test")) == 9
    assert pairs("hard", "train").isdisjoint(pairs("hard", "test"))


def test_logs_are_noisy_and_from_medium_on_often_misleading(level):
    scenario = level_scenario(level, "train")
    steps = (machine_for(scenario, seed).step(act("inspect_logs")) for seed in range(200))
    lengths = Counter(len(step.observation.system_logs) for step in steps)
    assert set(lengths) == ({2} if level == "easy" else {2, 3})
    assert level == "easy" or lengths[3] > 100


def test_on_hard_one_diagnostic_can_contradict_another():
    def reports(seed):
        machine = machine_for(level_scenario("hard", "train"), seed)
        return {machine.step(act(name)).observation.service_health for name in DIAGNOSTICS}

    assert sum(reports(seed) >= {"healthy", "degraded"} for seed in range(100)) > 30


def test_a_level_passes_its_own_check(level):
    assert check(level).warnings == []


def rough_tokens(text):
    """A piece for each digit, each sign and each eight letters: close to a small BPE vocabulary."""
    return len(re.findall(r"[A-Za-z]{1,8}|\S|\n", text))


@pytest.mark.parametrize("split", ["train", "test"])
def test_messages_are_filled_in_and_within_150_tokens(level, split):
    scenario = level_scenario(level, split)
    for seed in range(100):
        machine = machine_for(scenario, seed)
        script = [*DIAGNOSTICS, "nonsense", *["search_internal_kb"] * 24]
        messages = [machine.observe().message]
        messages += [machine.step(act(a)).observation.message for a in script if not machine.done]
        assert max(map(rough_tokens, set(messages))) <= 150
        assert not any("{" in message for message in messages)


def test_draws_follow_the_odds_that_the_planner_assumes():
    scenario, draws = level_scenario("hard", "train"), 12_000
    counts = Counter()
    for hidden in map(TicketGenerator(scenario).draw, range(draws)):
        counts.update((hidden.symptom, hidden.causes, key) for key in enumerate(hidden.findings))
    expected = {
        (name, case.causes, (slot, key)): draws * book.prior * case.prior * chance
        for name, book in scenario.runbooks.items()
        for case in book.cases
        for slot, findings in enumerate(book.findings)
        for key, chance in zip(findings, case.odds[slot], strict=True)
    }
    assert counts.keys() <= expected.keys()
    assert max(abs(counts[key] - mean) / math.sqrt(mean) for key, mean in expected.items()) < 4.5


def test_ids_users_wording_and_decoys_do_not_move_with_the_cause():
    scenario = level_scenario("medium", "train")
    symptoms = {
        name: symptom.model_copy(update={"causes": dict(reversed(symptom.causes.items()))})
        for name, symptom in scenario.pack.symptoms.items()
    }
    other = Scenario(scenario.pack.model_copy(update={"symptoms": symptoms}))
    twins = [(machine_for(scenario, seed), machine_for(other, seed)) for seed in range(100)]
    assert sum(a.hidden.causes != b.hidden.causes for a, b in twins) > 50
    assert all(a.observe() == b.observe() and a.hidden.decoy == b.hidden.decoy for a, b in twins)
