"""An image-to-video generator that returns a fixed block, with the frame that it was given in front.

It does not import wmladder, so it can run in an environment of its own:

    wmladder eval examples/block_generator.py:Adapter --python other/env/bin/python --suite smoke --out runs/block
"""

import numpy as np


def generate(image, prompt, actions, seed):
    """It stands for yours: 13 frames in [0, 1], of which the first is `image`."""
    grain = np.random.default_rng(seed).normal(0, 0.002, (12, 1, 1, 1)).cumsum(axis=0)
    return np.concatenate([image[None], np.clip(image + grain, 0, 1)])


class Adapter:
    spec = {"size": (96, 128), "context": 1, "block": 12, "max_batch": 1, "inputs": ["prompt"]}

    def predict(self, query):
        video = generate(query.frames[0, -1] / 255, query.prompt[0], query.actions[0], int(query.seeds[0]))
        return video[None, 1:]  # without the first frame, or every seam would show it twice
