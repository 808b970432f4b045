"""The cause that a diagnosis must name first, for each planted fault."""

OF_FLAWS = {
    "persistence": "nothing_moves",
    "memorizer": "memorization",
    "slow-motion": "wrong_speed",
    "frozen-object": "frozen_object",
    "vanishing": "lost_bodies",
    "forgetful": "forgets_hidden",
    "extrapolating": "wrong_hidden_path",
    "action-blind": "action_blind",
    "weak-action": "action_scale",
    "no-contact": "no_contact",
    "action-shortcut": "action_shortcut",
    "fixed-physics": "ignores_physics",
    "color-physics": "spurious_response",
    "mean": "under_dispersed",
    "blob": "impossible_futures",
    "wrong-odds": "wrong_odds",
    "flicker": "flickering_samples",
    "phantom-gap": "missed_collisions",
    "no-gravity": "no_gravity",
    "sure-grasp": "invented_contact",
    "steady-stack": "wrong_contact",
    # In both of these, each sample strays at a velocity of its own.
    "drift": "over_dispersed",
    "hot": "over_dispersed",
    # In both of these, the error is as large in the first frame as in the last.
    "offset": "misplaced_bodies",
    "noisy": "misplaced_bodies",
}
OF_MISTAKES_IN_MOTION = {
    "late-actions": "actions_late",
    "early-actions": "actions_early",
    "swapped-actions": "actions_swapped",
    "flipped-action": "actions_flipped",
    "small-actions": "action_scale",
    "large-actions": "action_scale",
    "unsigned-actions": "action_range",
    "late-frames": "frames_late",
}

# The rest show only in frames.
OF_MISTAKES_IN_FRAMES = {
    "bgr": "channel_order",
    "upside-down": "frame_layout",
    "transposed": "frame_layout",
    "signed-frames": "value_range",
    "scaled-twice": "value_range",
}
OF_DRAWINGS = {
    "doubling": "doubled_bodies",
    "oracle+blur": "blurred_frames",
    "oracle+shrink": "blurred_frames",
    "oracle+noise": "noisy_frames",
    "oracle+fade": "faint_bodies",
    "oracle+pan": "camera_drift",
    "oracle+zoom": "camera_drift",
    "oracle+cast": "wrong_colors",
    "oracle+hue-drift": "wrong_colors",
    "oracle+pale": "wrong_colors",
    "oracle+vivid": "wrong_colors",
    "oracle+repaint": "wrong_colors",
}
