"""The smallest model: it repeats the last frame.

wmladder eval examples/repeat.py:Repeat --out runs/repeat
"""


class Repeat:
    spec = {"size": (64, 64), "context": 3}

    def predict(self, query):
        return query.frames[:, -1:].repeat(query.horizon, axis=1)
