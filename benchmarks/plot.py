"""Draw docs/benchmarks.png from the last results. It runs in the peers' environment, which has matplotlib."""

import json
from pathlib import Path

from matplotlib.figure import Figure

HERE = Path(__file__).parent
PANELS = [
    ("recall", "turns", "Recall@5, LoCoMo turns (%)"),
    ("recall", "facts", "Recall@5, LoCoMo facts (%)"),
    ("recall", "prefeval", "Recall@5, PrefEval (%)"),
    ("speed", "ask", "Ask, 10,000 notes (ms)"),
    ("speed", "start", "Start to first answer (ms)"),
    ("speed", "memory", "Peak memory (MB)"),
]


def main() -> None:
    figure = Figure(figsize=(11, 4.2), layout="constrained")
    for axes, (file, name, title) in zip(figure.subplots(2, 3, sharey="row").flat, PANELS, strict=True):
        results = json.loads((HERE / f"results/{file}.json").read_text())
        values = {who: row[name] for who, row in results.items() if who == "Ebbnote" or "Ebbnote" not in who}
        colours = ["#0f766e" if who == "Ebbnote" else "#b6c2c9" for who in values]
        axes.bar_label(axes.barh(list(values), list(values.values()), color=colours), padding=3)
        axes.set_title(f"{title}, {'more' if file == 'recall' else 'less'} is better", loc="left", fontsize=9)
        axes.set(xticks=[], xlim=(0, 1.2 * max(values.values())))
        axes.yaxis.set_inverted(True)
        axes.tick_params(left=False)
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    figure.savefig(HERE.parent / "docs/benchmarks.png", dpi=100)


if __name__ == "__main__":
    main()
