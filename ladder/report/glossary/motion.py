"""The metrics of rungs 1 to 6."""

from wmladder.ladder.report.glossary.meaning import (
    CORRELATION,
    HIGHER,
    LOWER,
    METRES,
    NEAR_ONE,
    NEITHER,
    RATIO,
    SCORE,
    SECONDS,
    SHARE,
    Meaning,
)

SKILL_SCALE = "1 is exact, 0 is as good as that baseline, and below 0 is worse."

POSITIONS = {
    "error": Meaning(METRES, LOWER, "The mean distance from a predicted body to the true one."),
    "floor": Meaning(METRES, LOWER, "The readout's own error, on true frames or their latents."),
    "picking_error": Meaning(
        METRES, LOWER, "The error that comes from frames that show other instants than the steps."
    ),
    "unreadable": Meaning(SHARE, LOWER, "How often a body that should be visible is missing, or appears twice."),
    "missing": Meaning(SHARE, LOWER, "How often a body that should be visible is not found."),
    "doubled": Meaning(SHARE, LOWER, "How often a body appears twice."),
    "left_hidden": Meaning(SHARE, LOWER, "How often a body that should be visible is still behind something."),
    "left_standing": Meaning(SHARE, LOWER, "How often a body that clearly moves is predicted to stay where it was."),
    "late_error": Meaning(METRES, LOWER, "The mean distance from the true position in the rollout's last quarter."),
    "growth": Meaning("exponent", LOWER, "How the error grows with time: 0 is level, 1 linear and 2 quadratic."),
    "valid_horizon": Meaning(SECONDS, HIGHER, "The time until some body is more than its radius from the truth."),
    "contact_timing_error": Meaning(SECONDS, LOWER, "How early or late a body's first collision is predicted."),
    "time_scale": Meaning(RATIO, NEAR_ONE, "The speed of predicted motion over that of true motion."),
    "passage_error": Meaning(
        METRES, LOWER, "The error of the body that hides, from then until just after it returns, where it can be read."
    ),
    "reappearance_error": Meaning(METRES, LOWER, "The error of the body that hides, just after it returns."),
    "error_before": Meaning(METRES, LOWER, "The error of the body that hides, before it does."),
    "error_hidden": Meaning(METRES, LOWER, "The error of the body that hides, while it is hidden."),
    "error_after": Meaning(METRES, LOWER, "The error of the body that hides, in all frames after it returns."),
    "reappearance_timing_error": Meaning(SECONDS, LOWER, "How early or late the hidden body comes back."),
    "false_reappearance": Meaning(SHARE, LOWER, "How often a body is drawn when it should be hidden or absent."),
}
PICTURES = {
    "mse": Meaning("squared pixel values", LOWER, "The mean squared error of the pixels."),
    "psnr": Meaning("decibels", HIGHER, "The peak signal-to-noise ratio of the predicted frames."),
    "ssim": Meaning("score, -1 to 1", HIGHER, "The structural similarity of the predicted and the true frame."),
    "perceptual_distance": Meaning("feature distance", LOWER, "The distance from the true frames in DINOv2 features."),
}
RESPONSES = {
    "gain": Meaning(
        RATIO, NEAR_ONE, "How much of the true difference between the two branches is predicted. 0 is none of it."
    ),
    "response_error": Meaning(
        RATIO,
        LOWER,
        "The squared error of the predicted difference between the two branches, over the squared true difference. "
        "0 is exact, and predicting no difference gives 1.",
    ),
    "scene_response_error": Meaning(RATIO, LOWER, "The response error of a single scene, capped at 1."),
    "cosine": Meaning(CORRELATION, HIGHER, "Whether the predicted difference between branches points the true way."),
    "direction": Meaning(SHARE, HIGHER, "The scenes in which the change moves the prediction the right way."),
    "invented_response": Meaning(METRES, LOWER, "How far the actions move an object that they do not touch."),
    "null_response": Meaning(METRES, LOWER, "How far a change that alters no motion moves the predicted body."),
    "changed_error": Meaning(METRES, LOWER, "The error of the affected body in the changed scene."),
    "coupled": Meaning(SHARE, NEITHER, "The scenes in which the same seed gave the same prediction twice."),
    "identifiable": Meaning(SHARE, NEITHER, "The scenes whose change the model's inputs reveal."),
}
SAMPLES = {
    "gap_closed": Meaning(
        "score",
        HIGHER,
        "The energy score, rescaled: 0 is always predicting the average future, and 1 is the simulator's own samples.",
    ),
    "energy_score": Meaning(
        METRES, LOWER, "How far the samples are from the true futures as a distribution. The right spread scores best."
    ),
    "crps": Meaning(METRES, LOWER, "The continuous ranked probability score: an energy score for each coordinate."),
    "spread": Meaning(METRES, "best if equal to the simulator's", "The standard deviation of the sampled positions."),
    "spread_skill": Meaning(RATIO, NEAR_ONE, "The samples' spread over their mean's error. Below 1 is overconfident."),
    "brier": Meaning(
        "squared probability", LOWER, "The squared error of the probability of an outcome, such as going left."
    ),
    "ece": Meaning("probability", LOWER, "The mean gap between an outcome's predicted probability and its frequency."),
    "nll": Meaning("nats", LOWER, "The negative log-likelihood that the model gives to true futures."),
}
METRICS = POSITIONS | PICTURES | RESPONSES | SAMPLES

SKILLS = {  # by rung
    1: Meaning(SCORE, HIGHER, f"The error against that of repeating the current frame. {SKILL_SCALE}"),
    2: Meaning(SCORE, HIGHER, f"The late error against that of repeating the last frame. {SKILL_SCALE}"),
    3: Meaning(SCORE, HIGHER, f"The passage error against that of freezing the body where it hides. {SKILL_SCALE}"),
}
OF_A_GROUP = {  # that follow a group's name, as in pusher_gain
    "early_skill": Meaning(
        SCORE, HIGHER, f"The error in the rollout's second quarter against the best simple baseline's. {SKILL_SCALE}"
    ),
    "late_skill": Meaning(
        SCORE, HIGHER, f"The error in the rollout's last quarter against the best simple baseline's. {SKILL_SCALE}"
    ),
    **{name: RESPONSES[name] for name in ("gain", "response_error", "cosine")},
}
