"""The readout on a real network's imperfect frames, against where that network meant to draw: `make bench`."""

import numpy as np
import torch

from wmladder.envs.tabletop.hues import hue_slots
from wmladder.ladder.models.latent.model import shipped
from wmladder.ladder.models.latent.perception import warp
from wmladder.ladder.models.queries import make_prompt, make_query
from wmladder.ladder.run.choosing import make_plan
from wmladder.ladder.run.preparing import prepare
from wmladder.scenarios.core.ids import CaseId


def main():
    model = shipped()
    plan = make_plan()
    gaps = []
    for index in range(32):
        (question,) = prepare(plan, model.spec, CaseId("pushing", index)).questions
        scene = question.branch.scene
        query = make_query([(make_prompt(question, model.spec), 0)], model.spec)
        encoded, slots, places = model.imagine(query, slice(0, 1))
        feet = torch.full((query.horizon, len(encoded.codes), 2), torch.nan)
        feet[:, slots] = (warp(encoded.camera[None], places)[0] + 1) / 2
        meant = scene.camera.unproject(feet[:, hue_slots(scene)].numpy(), np.zeros(len(scene.bodies)))
        reading = plan.readout.read(scene, model.predict(query)[0])
        gaps += list(np.linalg.norm((reading.positions - meant)[..., :2], axis=-1).ravel())
    median, most = 1000 * np.nanquantile(gaps, [0.5, 0.95])
    print(f"{len(gaps):,} bodies in latent's frames: {np.isfinite(gaps).mean():.1%} read, ", end="")
    print(f"{median:.1f} mm (median) and {most:.1f} mm (95th percentile) from its internal positions")


if __name__ == "__main__":
    main()
