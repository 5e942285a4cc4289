"""The paper's three figures, and one for each measurement. Bands and bars are 95% intervals over seeds."""

from collections.abc import Iterator

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from undertint.bitplanes import hide_picture, reveal_picture
from undertint.experiments.study.cifar import CLASSES
from undertint.experiments.study.pixel_maps import CHANGES, MAPS
from undertint.experiments.study.plan import ARMS, CLASSIC, K_SWEEP, P_SWEEP, PARTS, PROBED
from undertint.experiments.study.results import Estimate, Results

DEPTHS = range(1, 8)
HEADLINE = [arm.name for arm in PARTS["headline"]]
COLOURS = {"none": "black", "stego": "#d55e00"} | dict(
    zip(
        [*HEADLINE[2:], *CLASSIC],
        ["#0072b2", "#56b4e9", "#009e73", "#cc79a7", *colormaps["Dark2"](range(8))[[5, 2, 3, 4, 0, 6, 7]]],
        strict=True,
    )
)
Pixels = dict[str, np.ndarray]


def draw_all(results: Results, pixels: Pixels) -> Iterator[tuple[str, Figure]]:
    """Those for which there are runs, by name."""
    yield "batch", batch(pixels)
    yield "depths", depths(pixels)
    yield "colour", colour(pixels)
    yield "histograms", histograms(pixels)
    if results.having(HEADLINE + CLASSIC):
        yield "accuracy", accuracy(results)
        yield "gap", gap(results)
    if results.having(PROBED):
        yield "probes", probes(results)
    if results.having([arm.name for arm in P_SWEEP + K_SWEEP]):
        yield "sweeps", sweeps(results)


def batch(pixels: Pixels) -> Figure:
    """Figure 1: pairs from the data set, and the batch that they become."""
    figure = Figure((10, 5.6), layout="constrained")
    images, names = pixels["images"], [CLASSES[label] for label in pixels["labels"]]
    for n, (column, k) in enumerate(zip(figure.subplots(3, 6).T, [3, 0, 7, 5, 0, 6], strict=True)):
        cover, secret = n, n + 6
        _show(column[0], images[cover], f"cover: {names[cover]}")
        if k:
            _show(column[1], images[secret], f"secret: {names[secret]}")
            label = " + ".join(dict.fromkeys([names[cover], names[secret]]))
            _show(column[2], hide_picture(images[cover], images[secret], k), f"k = {k}\n{label}")
        else:
            column[1].set_axis_off()
            _show(column[2], images[cover], f"not mixed\n{names[cover]}")
    return figure


def depths(pixels: Pixels) -> Figure:
    """Figure 2: one pair at each depth, and what is left of the secret."""
    figure = Figure((11, 3.4), layout="constrained")
    cover, secret = pixels["images"][[7, 4]]
    originals, *columns = figure.subplots(2, 8).T
    _show(originals[0], cover, "cover")
    _show(originals[1], secret, "secret")
    for k, column in zip(DEPTHS, columns, strict=True):
        _show(column[0], hide_picture(cover, secret, k), f"mixed, k = {k}")
        _show(column[1], reveal_picture(hide_picture(cover, secret, k), k), "revealed")
    return figure


def accuracy(results: Results) -> Figure:
    """Figure 3: the paper's arms, and beside them the mixes that it leaves out."""
    groups = {"The paper's arms": ["none", "stego", "flip", "flip-stego", *CLASSIC], "Mixes": HEADLINE[:4]}
    figure, panels = _panels(2, sharey=True)
    for axes, (title, arms) in zip(panels, groups.items(), strict=True):
        for arm in results.having(arms):
            _curve(axes, arm, results.series(arm, lambda record: record.by_epoch["validation"]))
        _label(axes, title, "epoch", "validation accuracy (%)")
    return figure


def gap(results: Results) -> Figure:
    figure, (train, difference) = _panels(2)
    for arm in results.having(HEADLINE) or results.having(CLASSIC):
        _curve(train, arm, results.series(arm, lambda record: record.by_epoch["train"]))
        gaps = results.series(arm, lambda r: np.subtract(r.by_epoch["train"], r.by_epoch["validation"]).tolist())
        _curve(difference, arm, gaps)
    _label(train, "Untouched training images", "epoch", "accuracy (%)")
    _label(difference, "Training less validation", "epoch", "points")
    return figure


def probes(results: Results) -> Figure:
    figure, (planes, hidden, cover) = _panels(3)
    for arm in results.having(PROBED):
        _curve(planes, arm, results.series(arm, lambda record: record.probes["plane_loss"]), first=0)
        _curve(hidden, arm, results.series(arm, lambda record: record.probes["hidden_found"]))
        _curve(cover, arm, results.series(arm, lambda record: record.probes["cover_found"]))
    hidden.axhline(100 / 9, color="grey", linestyle=":", label="chance")
    _label(planes, "One bit plane made random", "plane (0 is the lowest)", "points of accuracy lost")
    _label(hidden, "The hidden class is found", "k", "% of pairs")
    _label(cover, "The cover's class is found", "k", "% of pairs")
    return figure


def sweeps(results: Results) -> Figure:
    figure, panels = _panels(2, sharey=True)
    by_p = {0.0: "none"} | {arm.p: arm.name for arm in (ARMS["stego"], *P_SWEEP)}
    by_k = {float(arm.bits[0]): arm.name for arm in K_SWEEP}
    for axes, name, arms in zip(panels, "pk", (by_p, by_k), strict=True):
        points = {x: results.estimate(arm) for x, arm in sorted(arms.items()) if arm in results.arms}
        means, margins = _arrays(list(points.values()))
        axes.errorbar(list(points), means, margins, fmt="o-", color=COLOURS["mixup"], capsize=3)
        for arm in results.having(["none", "stego"]):
            axes.axhline(results.estimate(arm).mean, color=COLOURS[arm], linestyle=":", label=arm)
        _label(axes, f"Sweep of {name}", name, "test accuracy (%)")
        axes.set_xticks(list(arms))
    return figure


def colour(pixels: Pixels) -> Figure:
    figure, panels = _panels(2, sharey=True)
    for axes, name, explained in zip(panels, MAPS, pixels["explained"], strict=True):
        axes.plot(DEPTHS, explained, "o-", label=CHANGES)
        axes.set_ylim(-3, 100)
        _label(axes, f"The colour change nearest to {name}", "k", "% of the squared difference explained")
    return figure


def histograms(pixels: Pixels) -> Figure:
    figure = Figure((12, 5), layout="constrained")
    panels = figure.subplots(2, 4, sharex=True, sharey=True).flat
    counts = [*pixels["histograms"][0], pixels["histograms"][0].sum(0)]
    for axes, title, mixed in zip(panels, [*(f"k = {k}" for k in DEPTHS), "k from 1 to 7"], counts, strict=True):
        axes.stairs(100 * mixed / mixed.sum(), fill=True, color=COLOURS["stego"], alpha=0.7, label="mixed")
        axes.stairs(100 * pixels["cover_histogram"] / pixels["cover_histogram"].sum(), color="black", label="covers")
        axes.axhline(100 / 256, color="grey", linestyle=":", label="uniform")
        axes.set_title(title)
    figure.axes[0].legend(frameon=False)
    figure.supxlabel("intensity")
    figure.supylabel("% of samples")
    return figure


def _panels(count: int, sharey: bool = False) -> tuple[Figure, list[Axes]]:
    figure = Figure((12, 4.4), layout="constrained")
    return figure, list(figure.subplots(1, count, sharey=sharey))


def _show(axes: Axes, image: np.ndarray, title: str) -> None:
    axes.imshow(image, interpolation="nearest")
    axes.set_title(title, fontsize=10)
    axes.set_axis_off()


def _arrays(estimates: list[Estimate]) -> tuple[np.ndarray, np.ndarray]:
    return np.array([e.mean for e in estimates]), np.array([e.margin if e.seeds > 1 else 0 for e in estimates])


def _curve(axes: Axes, arm: str, estimates: list[Estimate], first: int = 1) -> None:
    steps, (means, margins) = first + np.arange(len(estimates)), _arrays(estimates)
    axes.plot(steps, means, ".--" if arm in CLASSIC else ".-", color=COLOURS[arm], label=arm)
    axes.fill_between(steps, means - margins, means + margins, color=COLOURS[arm], alpha=0.1, linewidth=0)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))


def _label(axes: Axes, title: str, x: str, y: str) -> None:
    axes.set(title=title, xlabel=x, ylabel=y)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.2)
    if names := axes.get_legend_handles_labels()[1]:
        axes.legend(frameon=False, fontsize=9, ncols=1 + len(names) // 7)
