"""What a report says of each rung's tabletop scenes, in place of the rung's general words."""

TABLETOP_ABOUT = {
    1: {
        "truth": "The next frame and state, in moving scenes that differ from training only in their draws and in "
        "the pairing of palette and floor. Shifted scenes, where the suite has them, are reported and not judged."
    },
    2: {
        "truth": "Four seconds of frames and states under held-out actions, with motion that lasts to the end.",
        "baselines": "Repeating the last frame, constant velocity up to the table's edge, and a fitted coast towards "
        "the middle. For frames at a stride of 1, also the learned model latent, if torch is installed.",
    },
    3: {
        "truth": "The state of a body that hides wholly, shadow included: at rest, gliding, slowing or rebounding, "
        "briefly or for long. Twins share their last frames and differ earlier. Empty corridors hold nothing.",
    },
    4: {
        "truth": "Two branches from one restored state, under different actions: two that the training policy finds "
        "plausible, its own against one that contradicts a visible cue, and its own against none. From the v2 "
        "suites on, pushes also graze an object, pass it, or stop short of it.",
        "meaning": "A pass speaks for the tested actions only. The pusher and the pushed objects must each pass, "
        "since a model that moves only the pusher would pass on their sum.",
    },
    5: {
        "truth": "One scene with and without a change of mass, friction, contact shape, container or action, within "
        "the training range and beyond it. Both histories end in the same positions and velocities.",
    },
    6: {
        "truth": "64 or more runs of each scene from one history: a fork with odds that show, a peg board and "
        "a gusty zone. Each has a twin that looks different and has only one future.",
    },
    7: {
        "baselines": "The same planner on true dynamics and on none, a trained model-free policy, a scripted "
        "policy, random actions, and doing nothing.",
    },
}
