"""Hold a model's spec against the world that it is to act in."""

from dataclasses import replace
from typing import Any

from wmladder.envs.core.errors import InputError
from wmladder.envs.core.kinds import kind_of
from wmladder.ladder.models.interface import ModelSpec, frames_in_context
from wmladder.scenarios.core import limits
from wmladder.scenarios.core.family import Family


def fitted_spec(spec: ModelSpec, family: Family[Any]) -> ModelSpec:
    """The spec with a context of all frames cut to those that the world's scenes have, unless it cannot be met."""
    if spec.action_set and not family.takes_action_sets:
        raise InputError(f"On {family.label}, a spec can have no action_set. Leave it out.")
    if spec.block and "proprio" in spec.inputs and not kind_of(family.world).proprio_follows_positions:
        raise InputError(f"On {family.label}, a spec can have no block together with proprio. Leave one of them out.")
    available = frames_in_context(family.world.context, spec.stride)
    if spec.context <= available:
        return spec
    if spec.context < frames_in_context(limits.MAX_CONTEXT, spec.stride):
        raise InputError(
            f"At a stride of {spec.stride}, {family.label} has {available} frames of context, and the spec asks for "
            f"{spec.context}. Ask for fewer, or leave context out."
        )
    return replace(spec, context=available)
