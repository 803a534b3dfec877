"""The results, as the table and the figure of docs/speed.md."""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

from mfbook_lib.plots import COLOURS, use_style

from .harness import Race, write_results

DOCS = Path(__file__).parents[1] / "docs"
HEADER = (
    "| Case | Peer | Its best setting | Peer, ms | Ours, ms | Our error | Ratio | Target |\n"
    + "|---" * 8
    + "|"
)


def row(race: Race) -> str:
    best, ours = race.best, race.ours
    ratio, stopped = best.seconds / ours.seconds, "over " if np.isnan(best.error) else ""
    verdict = ""
    if race.target:
        met = ratio >= race.target and ours.error <= race.accuracy
        verdict = f"{race.target:.2g}" + ("" if met else ", **missed**")
    times = [f"{stopped}{1e3 * best.seconds:.1f}", f"{1e3 * ours.seconds:.1f}"]
    setting = "all were stopped" if stopped else best.name
    cells = [
        race.case,
        race.peer,
        setting,
        *times,
        f"{ours.error:.0e}",
        f"{stopped}{ratio:.2f}",
        verdict,
    ]
    return "| " + " | ".join(cells) + " |"


def _figure(groups: dict[str, list[Race]]) -> None:
    use_style()
    shown = [
        races for races in groups.values() if races[0].accuracy >= 1e-4 and races[0].trials[0].name
    ]
    figure, axes = plt.subplots(2, 3, figsize=(11, 7))
    for ax in axes.flat[len(shown) :]:
        ax.axis("off")
    for ax, races in zip(axes.flat, shown, strict=False):
        first = [race for race in races if race.case == races[0].case]
        for race, colour, marker in zip(
            first, ["bound", "particles", "critic"], "s^v", strict=False
        ):
            points = [(t.seconds, t.error) for t in race.trials]
            ax.loglog(*np.transpose(points), marker, color=COLOURS[colour], label=race.peer)
        ax.loglog(
            first[0].ours.seconds,
            first[0].ours.error,
            "o",
            ms=9,
            color=COLOURS["actor"],
            label="mfbook",
        )
        ax.axhline(first[0].accuracy, color=COLOURS["guide"], lw=1)
        ax.set(xlabel="seconds", ylabel="error", title=f"{first[0].group}\n{first[0].case}")
        ax.minorticks_off()
        ax.legend(
            fontsize=8, frameon=True, loc="upper center", bbox_to_anchor=(0.5, -0.25), ncols=2
        )
    figure.savefig(DOCS / "speed.png")


def write(races: list[Race]) -> None:
    """Replace the tables between the page's two markers, and the figure."""
    groups = {race.group: [r for r in races if r.group == race.group] for race in races}
    tables = [
        f"### {name[0].upper()}{name[1:]}\n\n" + "\n".join([HEADER, *map(row, rows)])
        for name, rows in groups.items()
    ]
    write_results(DOCS / "speed.md", "\n" + "\n\n".join(tables) + "\n\n")
    _figure(groups)
