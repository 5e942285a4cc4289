"""Time StegoMix beside torchvision's CutMix and MixUp: python benchmarks/augment.py [--device cuda] [--threads N]

The three take turns on the same batch. Each figure is the median over the rounds of the mean time of a call.
"""

import argparse
import statistics
import time

import torch
from torchvision.transforms import v2

from undertint.augment import StegoMix

MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def cases(size, batch, device):
    pixels = torch.randint(256, (batch, 3, size, size), dtype=torch.uint8, device=device)
    yield "float", pixels / 255, {}
    yield "float, channels-last", (pixels / 255).contiguous(memory_format=torch.channels_last), {}
    yield "float, normalised", v2.Normalize(MEAN, STD)(pixels / 255), {"mean": MEAN, "std": STD}
    yield "uint8", pixels, {}


def milliseconds(transforms, images, labels, rounds, clock):
    calls = max(3, 10_000_000 // images.numel())
    times = {name: [] for name in transforms}
    for _ in range(1 + rounds):
        for name, transform in transforms.items():
            started = clock()
            for _ in range(calls):
                transform(images, labels)
            if images.device.type != "cpu":
                torch.accelerator.synchronize()
            times[name].append((clock() - started) / calls)
    return {name: 1000 * statistics.median(seconds[1:]) for name, seconds in times.items()}  # the first warms up


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[32, 224])
    parser.add_argument("--batch", type=int, default=64)
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--threads", type=int, default=1, help="a DataLoader worker has 1 (the default)")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--cpu-time", action="store_true", help="count processor time, on a busy machine")
    args = parser.parse_args()
    torch.set_num_threads(args.threads)
    clock = time.process_time if args.cpu_time else time.perf_counter
    labels = torch.randint(10, (args.batch,), device=args.device)
    print("| Pixels | Images | StegoMix | CutMix | MixUp |\n|---|---|---|---|---|")
    for size in args.sizes:
        for case, images, options in cases(size, args.batch, args.device):
            transforms = {"StegoMix": StegoMix(10, **options), "CutMix": v2.CutMix(num_classes=10)}
            if images.is_floating_point():
                transforms["MixUp"] = v2.MixUp(num_classes=10)
            times = milliseconds(transforms, images, labels, args.rounds, clock)
            ours = times.pop("StegoMix")
            peers = [f"{ms:.2f} ms ({ms / ours:.1f}x)" for ms in times.values()] + ["refuses uint8"]
            print(f"| {size} | {case} | {ours:.2f} ms | {peers[0]} | {peers[1]} |")


if __name__ == "__main__":
    main()
