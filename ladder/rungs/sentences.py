"""Each condition in plain words: what a pass needs of the model, and what it does wrong if it fails."""

from wmladder.ladder.core.wording import length_text
from wmladder.ladder.rungs.verdict import Words
from wmladder.ladder.stats.intervals import Estimate

NO_RESPONSE = 0.1  # a gain nearer zero than this is called none
EQUAL = 0.005  # a score nearer its baseline's than this is called the same
UNCLEAR = "not clearly better than"


def _compared(score: Estimate) -> str:
    """How a failing score compares with a baseline that scores 0."""
    if score.high < -EQUAL:
        return "worse than"
    if score.low > EQUAL:
        return "only a little better than"
    if score.high > EQUAL:
        return UNCLEAR
    return "no better than"


def skill(score: Estimate, what: str, baseline: str, scenes: str = "") -> Words:
    """For a skill score. `what` completes "The model predicts ...", and `baseline` "... better than"."""
    fault = f"the model predicts {what} {_compared(score)} {baseline}"
    if _compared(score) == UNCLEAR:
        fault = f"the model does not predict {what} clearly better than {baseline}"
    return Words(
        aim=f"the model predicts {what} better than {baseline}",
        fault=fault,
        figure="skill",
        scale="0 is that baseline and 1 is exact",
        scenes=scenes,
    )


def gain(estimate: Estimate, most: float, response: str, scenes: str) -> Words:
    """For a gain. `response` is a noun phrase, such as `the effect of the actions on the objects`."""
    if estimate.value >= most:
        fault = f"the model exaggerates {response}"
    elif estimate.value >= NO_RESPONSE:
        fault = f"the model predicts only {estimate.value:.0%} of {response}"
    elif estimate.value > -NO_RESPONSE:
        fault = f"the model predicts next to none of {response}"
    else:
        fault = f"the model reverses {response}"
    aim = f"the model predicts {response} at about its true size"
    return Words(aim, fault, figure="gain", scale="0 is no effect and 1 the true one", scenes=scenes)


def response_error(response: str, scenes: str) -> Words:
    return Words(
        aim=f"the model gets {response} right",
        fault=f"the model gets {response} wrong",
        figure="response error",
        scale="0 is exact and 1 is predicting no effect",
        scenes=scenes,
    )


LEFT_STANDING = Words(
    aim="the model moves every body that is in motion",
    fault="the model too often leaves a moving body where it was",
    figure="share of scenes with such a body",
)
LOST_TRACK = Words(
    aim="the model keeps track of the bodies",
    fault="the model loses track of the bodies early, and is then about as wrong as a still image",
    figure="error as a share of a still image's",
)


def beyond_extrapolation(excess: Estimate, scenes: str) -> Words:
    return Words(
        aim="the model places a hidden body that keeps its speed as well as straight-line extrapolation does",
        fault=f"the model places a hidden body that keeps its speed {length_text(excess.value)} further from the truth "
        "than straight-line extrapolation does",
        figure="extra error",
        scenes=scenes,
    )


def hidden_in_radii(scenes: str) -> Words:
    return Words(
        aim="the model places a hidden body near its true path",
        fault="the model places a hidden body far from its true path",
        figure="error",
        unit="body radii",
        scenes=scenes,
    )


def untouched(moved: Estimate, scenes: str) -> Words:
    return Words(
        aim="the model leaves an object alone when nothing touches it",
        fault=f"the model moves an object by {length_text(moved.value)} although nothing touches it",
        figure="mean movement",
        scenes=scenes,
    )


def gap_closed(closed: Estimate, scenes: str) -> Words:
    fault = f"the model's samples are {_compared(closed)} always predicting the average future"
    if closed.low > EQUAL:
        fault = "the model's samples match the possible futures less well than the simulator's own do"
    return Words(
        aim="the model's samples match the possible futures about as well as the simulator's own do",
        fault=fault,
        figure="score",
        scale="0 is the average future and 1 the simulator",
        scenes=scenes,
    )


def only_future(error: Estimate, scenes: str) -> Words:
    return Words(
        aim="the model's samples follow the only possible future",
        fault=f"the model's samples miss the only possible future by {length_text(error.value)}",
        figure="error beyond the readout's own",
        scenes=scenes,
    )


def planning(score: Estimate, task: str) -> Words:
    fault = f"planning with the model is {_compared(score)} acting at random"
    if score.low > EQUAL:
        fault = "planning with the model does far worse than planning with the simulator"
    return Words(
        aim="planning with the model does at least half as well as planning with the simulator",
        fault=fault,
        figure="normalized score",
        scale="0 is random actions and 1 planning with the simulator",
        scenes=task,
    )


def against_policy(task: str) -> Words:
    return Words(
        aim="planning with the model succeeds about as often as a policy trained without a model",
        fault="planning with the model succeeds less often than a policy trained without a model",
        figure="difference in the share of episodes solved",
        scenes=task,
    )


def nearer(rival: str, scenes: str = "") -> Words:
    """For the latent track. `rival` is what a predicted latent must be further from than from the true one."""
    return Words(
        aim=f"predicted latents are nearer the true latent than {rival}",
        fault=f"predicted latents are too seldom nearer the true latent than {rival}",
        figure="share of steps with a nearer latent",
        scenes=scenes,
    )
