"""What a report says of each rung's tabletop scenes, in place of the rung's general words."""

TABLETOP_ABOUT = {
    1: {
        "truth": "The next frame, in new scenes like those of training, with a pairing of colours and floor that "
        "training lacks. Scenes with another camera, look, size or number of objects are reported, and not judged.",
    },
    2: {
        "truth": "Four seconds of frames under new actions, with motion that lasts to the end.",
        "baselines": "Repeating the last frame, constant velocity up to the table's edge, and coasting: slowing down "
        "while drifting to the middle. For a model that draws every frame, also a small learned model named latent, "
        "if torch is installed.",
    },
    3: {
        "truth": "The position of a ball that goes fully out of sight, shadow included, for a short or a long time. "
        "It rests, glides, slows down or rebounds there. Twin scenes share their last frames and differ earlier. From "
        "an empty corridor, nothing should come out.",
    },
    4: {
        "truth": "Two futures, called branches, that start from one state and get different actions: two that are "
        "both likely in training, a likely one against one that a visible cue speaks against, and an action against "
        "none. From the v2 suites on, the pusher also grazes an object, passes it, or stops short of it.",
        "meaning": "A pass holds for the tested actions only. The pusher and the pushed objects must each pass, since "
        "a model that moves only the pusher would pass on their sum.",
    },
    5: {
        "truth": "One scene with and without a change of mass, friction, contact shape, container or action, within "
        "the range seen in training and beyond it. Both histories end in the same positions and velocities.",
    },
    6: {
        "truth": "64 or more possible futures of each scene, from one history: a fork whose odds can be seen, a peg "
        "board, and a zone with gusts. Each has a twin that looks different and has only one future.",
    },
    7: {
        "baselines": "The same planner with the simulator as its model and with no model, a policy trained without a "
        "model, a hand-written controller, random actions, and doing nothing.",
    },
}
