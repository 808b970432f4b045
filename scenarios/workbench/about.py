"""What a report says of each rung's workbench scenes, in place of the rung's general words."""

WORKBENCH_ABOUT = {
    1: {
        "truth": "The next frame while the arm moves an object, in new scenes like those of training, with a pairing "
        "of bench top and wall that training lacks. Scenes with another camera, look, size or number of objects are "
        "reported, and not judged.",
    },
    2: {
        "truth": "Two seconds in which the arm pushes, topples, stacks, or picks and places, or in which things roll "
        "and drop. One view does not show depth, so an error in frames is measured across the line of sight.",
        "false_positive": "A model can move the arm correctly and get the objects wrong, so each is judged apart. "
        "Flags catch motion at the wrong speed, and bodies that stand still, vanish or appear twice. Losing over a "
        "tenth of the bodies raises the flag unreadable.",
    },
    3: {
        "truth": "The position of a body that goes fully out of sight, shadow included: a ball behind a screen or in "
        "a tube, with or without a barrier, a block under a cup that is moved, and a ball behind the gripper.",
    },
    4: {
        "truth": "Two futures, called branches, that start from one state: the grip closed or left open, a push low "
        "or high, a release now or later, a block set down squarely or too far out, a carry to a mark or away from "
        "it, and a grasp that just misses.",
        "meaning": "A pass holds for the tested actions only. The gripper and the objects must each pass, since a "
        "model that moves only the arm would pass on their sum.",
    },
    5: {
        "truth": "One scene with and without a change of mass, friction, bounce, a round or flat base, or a bin's "
        "width. Both histories end in the same positions and velocities.",
    },
    6: {
        "truth": "64 possible futures of each scene, from one history: a ball is jolted by grit, and drops onto a "
        "ridge or runs through pegs. Each has a twin without grit, which has only one future.",
    },
    7: {
        "truth": "Whether a planner that uses the model, and replans as it goes, gets a body to its goal in the "
        "simulator. Any tower must still stand.",
        "baselines": "The same planner with the simulator as its model and with no model, a hand-written controller, "
        "random actions, and doing nothing.",
    },
}
