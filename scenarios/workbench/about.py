"""What a report says of each rung's workbench scenes, in place of the rung's general words."""

WORKBENCH_ABOUT = {
    1: {
        "truth": "The next frame and state while the arm moves an object, in scenes that differ from training only in "
        "their draws and in the pairing of bench top and wall. Shifted scenes are reported and not judged."
    },
    2: {
        "truth": "Two seconds in which the arm pushes, topples, stacks, or picks and places, or in which things roll "
        "and drop. On pixels, an error is the distance from the true position to the ray through the read one.",
        "false_positive": "An arm that follows its actions can hide objects that go wrong, so both are judged. "
        "Flags look for a wrong clock, and for bodies that stand still, vanish or double. Losing over a tenth of the "
        "bodies raises unreadable.",
    },
    3: {
        "truth": "The state of a body that hides wholly, shadow included: a ball behind a screen or in a tube, with or "
        "without a barrier, a block under a cup that is moved, and a ball behind the gripper.",
    },
    4: {
        "truth": "Two branches from one restored state: the grip closed or left open, a push low or high, a release "
        "now or later, a block set down squarely or too far out, a carry to a mark or away from it, and a grasp that "
        "just misses.",
        "meaning": "A pass speaks for the tested actions only. The gripper and the objects must each pass, since a "
        "model that moves only the arm would pass on their sum.",
    },
    5: {
        "truth": "One scene with and without a change of mass, friction, bounce, a round or flat base, or a bin's "
        "width. Both histories end in the same positions and velocities.",
    },
    6: {
        "truth": "64 runs of each scene from one history: a ball is jolted by grit, and drops onto a ridge or runs "
        "through pegs. Each has a twin without grit, which has only one future.",
    },
    7: {
        "truth": "Success and cost in the simulator, with the model inside a planner that replans as it goes. One body "
        "must be at its goal when time is up, and any tower must still stand.",
        "baselines": "The same planner on true dynamics and on none, a scripted policy, random actions, and doing "
        "nothing. There is no model-free policy.",
    },
}
