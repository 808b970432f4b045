"""The metrics of the latent track of rungs 1 to 5."""

from wmladder.ladder.report.glossary.meaning import HIGHER, NEAR_ONE, NEITHER, RATIO, SCORE, SHARE, Meaning
from wmladder.ladder.report.glossary.motion import SKILL_SCALE

SKILL = "The distance from the true latent against that of repeating the last latent"

METRICS = {
    "skill": Meaning(SCORE, HIGHER, f"{SKILL}. {SKILL_SCALE}"),
    "early_skill": Meaning(SCORE, HIGHER, f"{SKILL}, at the earlier steps that are compared. {SKILL_SCALE}"),
    "late_skill": Meaning(SCORE, HIGHER, f"{SKILL}, at the later steps that are compared. {SKILL_SCALE}"),
    "gain": Meaning(RATIO, NEAR_ONE, "How much of the true difference between two branches' latents is predicted."),
    "nearer_own": Meaning(
        SHARE, HIGHER, "The steps at which both branches are nearer their own truth than the other's."
    ),
    "nearer_future": Meaning(SHARE, HIGHER, "The steps that are nearer the truth than the last frame of the context."),
    "placed": Meaning(
        SHARE, HIGHER, "The steps that are nearer the truth than the same frame without the bodies that moved."
    ),
    "latent_motion": Meaning(
        RATIO, NEITHER, "How far the true latent moves in a scene, over the distance between two scenes."
    ),
}
OF_A_GROUP = {"placed": METRICS["placed"]}
