import pytest

from skill_lib.store.state import Fault, FaultKind, HookState


def test_a_state_comes_back_as_it_was_saved(workspace):
    fault = Fault("It died.", "Wait.", FaultKind.DIED, at=workspace.now())
    state = HookState(last_turn=workspace.now(), last_fault=fault, skipped_senders=["telegram:9"])

    state.save(workspace)

    assert HookState.load(workspace) == state


@pytest.mark.parametrize(
    "stored",
    [
        {"crashes": "three"},
        {"last_turn": "yesterday"},
        {"skipped_senders": [7]},
        {"last_fault": {"cause": "No fix."}},
        {"last_fault": {"cause": "a", "fix": "b", "kind": "unheard of"}},
        {"FILE": "another"},
    ],
)
def test_a_value_of_the_wrong_type_is_a_fresh_start(workspace, stored):
    workspace.save_state("hooks", stored)

    assert HookState.load(workspace) == HookState()


def test_an_unknown_key_is_passed_over(workspace):
    workspace.save_state("hooks", {"crashes": 2, "from_a_later_release": True})

    assert HookState.load(workspace) == HookState(crashes=2)
