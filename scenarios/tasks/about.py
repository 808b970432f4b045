"""What a report says of each rung's scenes of a task, in place of the rung's general words."""

TASK_ABOUT = {
    1: {
        "truth": "The next frame, under the actions that the run was set up with.",
    },
    2: {
        "truth": "Many frames in a row, under new actions, and under none where the motion lasts.",
        "baselines": "Repeating the last frame, and each part's constant velocity.",
    },
    3: {
        "truth": "The position of the part that moves most while a passing screen hides the whole view.",
        "false_positive": "Only parts that move behind the screen are judged, since a still one needs no tracking.",
    },
    4: {
        "truth": "Two futures, called branches, that start from one state: under two sequences of actions, or one "
        "against none.",
        "false_positive": "Noise can look like a response to actions, so only motion in the direction of the true "
        "effect counts. Ignoring the actions raises the flag action_blind. Nothing in these scenes hints at the next "
        "action, so action_shortcut is not tested.",
        "meaning": "A pass holds for the tested actions only. The parts that actions drive and the other parts must "
        "each pass.",
    },
    5: {
        "truth": "One scene with and without doubled masses, more friction in the joints, or a larger part. Both "
        "histories end in the same positions and velocities.",
        "false_positive": "A model with fixed physics predicts the same future with and without the change, which "
        "raises the flag ignores_intervention. Every change here alters the motion, so spurious_response is not "
        "tested.",
        "meaning": "A change is judged only if the model's own frames and actions reveal it. The changes are those in "
        "wmladder's training data for the task, and no larger ones are tested.",
    },
    6: {
        "truth": "64 possible futures from one history. Hidden noise is added to the actions, and a mark in the "
        "frames says so. Twin scenes have neither, and so have only one future.",
    },
}
