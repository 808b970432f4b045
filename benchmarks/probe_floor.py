"""The probe's floor on frozen DINOv2 features, beside that on a random encoder. It needs the `perceptual` extra."""

import argparse

import torch
from transformers import AutoModel

from wmladder.ladder.core.wording import format_estimate
from wmladder.ladder.models.interface import ModelSpec
from wmladder.ladder.models.queries import make_probe_clips
from wmladder.ladder.readout.probe.probe import fit_probe
from wmladder.ladder.run.choosing import make_plan

MEAN = torch.tensor([0.485, 0.456, 0.406])
STD = torch.tensor([0.229, 0.224, 0.225])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=224, help="px a side; a multiple of 14")
    parser.add_argument("--world")
    parser.add_argument("--scenario")
    options = parser.parse_args()
    backbone = AutoModel.from_pretrained("facebook/dinov2-small").eval().bfloat16()

    @torch.no_grad()
    def encode(frames, _actions):
        images = ((torch.from_numpy(frames) / 255 - MEAN) / STD).flatten(0, 1).permute(0, 3, 1, 2)
        return backbone(images.bfloat16()).last_hidden_state.float().unflatten(0, frames.shape[:2]).numpy()

    plan = make_plan(size=options.size, world=options.world, scenarios=options.scenario)
    spec = ModelSpec(context=2, stride=2)
    scenes = plan.suite.probe_scenes
    clips = [make_probe_clips(plan.family, plan.size, plan.seed, spec, index) for index in range(scenes)]
    _, report = fit_probe(encode, lambda: clips, scenes)
    for name, floor in (("DINOv2", report.floor), ("A random encoder", report.random_encoder)):
        print("{}, by a {} head: {} ({})".format(name, report.head, *format_estimate(floor)))


if __name__ == "__main__":
    main()
