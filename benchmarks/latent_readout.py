"""The readout on a real network's imperfect frames, against where that network meant to draw: `make bench`."""

import numpy as np
import torch

from wmladder.envs.tabletop.hues import hue_slots
from wmladder.ladder.models.latent.model import shipped
from wmladder.ladder.models.latent.perception import warp
from wmladder.ladder.models.queries import make_query
from wmladder.ladder.readout import read
from wmladder.ladder.run.loop import prepare
from wmladder.ladder.run.plan import Plan
from wmladder.scenarios.core.case import CaseId


def main():
    model, gaps = shipped(), []
    for index in range(32):
        _, (prompt,) = prepare(Plan.make(), model.spec, CaseId("pushing", index))
        query, scene = make_query([(prompt, 0)], model.spec), prompt.scene
        encoded, slots, places = model.imagine(query, slice(0, 1))
        feet = torch.full((query.horizon, len(encoded.codes), 2), torch.nan)
        feet[:, slots] = (warp(encoded.camera[None], places)[0] + 1) / 2
        meant = scene.look.camera.unproject(feet[:, hue_slots(scene)].numpy(), np.zeros(len(scene.bodies)))
        gaps += list(np.linalg.norm((read(scene, model.predict(query)[0]).positions - meant)[..., :2], axis=-1).ravel())
    median, most = 1000 * np.nanquantile(gaps, [0.5, 0.95])
    print(f"{len(gaps):,} bodies in latent's frames: {np.isfinite(gaps).mean():.1%} read, ", end="")
    print(f"{median:.1f} mm (median) and {most:.1f} mm (95th percentile) from its internal positions")


if __name__ == "__main__":
    main()
