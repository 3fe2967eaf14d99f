"""Lines, bands and dots, and the axes around them. All options here are Bokeh's."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import holoviews as hv
import hvplot
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from fsxr.plot.style import GREY, INK, SIZE_LABEL, plain, short

Hover = Mapping[str, ArrayLike]

WIDTH, HEIGHT = 560, 340  # of the area inside the axes
_BAND = (0.05, 0.95)
_LEGEND = {
    "click_policy": "hide",
    "location": "top_left",
    "label_text_color": INK,
    "border_line_color": None,
    "spacing": 0,
}

if not getattr(hv.extension, "_loaded", False):  # or a notebook would show figures as text
    chosen = hv.Store.current_backend
    hvplot.extension(chosen if chosen in hv.Store.renderers else "bokeh")
hv.renderer("bokeh")  # a user may have loaded another backend alone


def _mark(kind: str, columns: Hover, hover: Hover | None, label: str, **style: Any) -> Any:
    hover = hover or {}
    fields = {f"hover{i}": values for i, values in enumerate(hover.values())}
    table = pd.DataFrame({**columns, **fields})
    extra = {"hover_cols": list(fields)} if fields else {}
    element = getattr(hvplot.hvPlot(table), kind)(
        **{name: name for name in columns}, **extra, label=short(label, 40)
    )
    tips = [
        (plain(name), f"@{field}" + ("{0.000}" if table[field].dtype.kind == "f" else ""))
        for name, field in zip(hover, fields, strict=True)
    ]
    tools = {"tools": ["hover"], "hover_tooltips": tips} if tips else {}
    style |= {"show_legend": bool(label), "framewise": True}  # axes follow the widgets
    return element.opts.clear().opts(**style, **tools, backend="bokeh")


def line(
    x: ArrayLike,
    y: ArrayLike,
    color: str,
    label: str = "",
    hover: Hover | None = None,
    *,
    dash: str = "solid",
    width: float = 2,
) -> Any:
    """A curve, or a dot where a single point would leave nothing to see."""
    if np.size(x) == 1:
        return dots(x, y, color, label, hover)
    style = {"color": color, "line_dash": dash, "line_width": width}
    return _mark("line", {"x": x, "y": y}, hover, label, **style)


def rule(x: ArrayLike, y: ArrayLike, label: str, dash: str = "dashed", color: str = GREY) -> Any:
    """A thin line of reference. Give one of x and y as a number, and the other as two ends."""
    x, y = np.broadcast_arrays(x, y)
    return line(x, y, color, label, dash=dash, width=1.5)


def band(
    x: ArrayLike, low: ArrayLike, high: ArrayLike, color: str, label: str = "", alpha: float = 0.15
) -> Any:
    x, low, high = np.broadcast_arrays(x, low, high)
    if x.size == 1:  # it would have no width
        x, low, high = np.broadcast_arrays(x * np.array([0.98, 1.02]), low, high)
    known = np.isfinite(low) & np.isfinite(high)
    columns = {"x": x[known], "y": low[known], "y2": high[known]}
    return _mark("area", columns, None, label, color=color, alpha=alpha, line_width=0)


def spread(values: Any, dim: str) -> tuple[np.ndarray, np.ndarray]:
    """The ends of the middle 90% along a dim."""
    table = pd.DataFrame(values.transpose(dim, ...).to_numpy())
    return tuple(table.quantile(list(_BAND)).to_numpy())


def dots(
    x: ArrayLike,
    y: ArrayLike,
    color: str,
    label: str = "",
    hover: Hover | None = None,
    *,
    marker: str = "circle",
    size: float = 9,
    alpha: float = 1,
) -> Any:
    style = {"color": color, "marker": marker, "size": size, "alpha": alpha}
    return _mark("scatter", {"x": x, "y": y}, hover, label, **style)


def axes(layers: Sequence[Any], title: str, xlabel: str, ylabel: str, **options: Any) -> Any:
    """The layers on one pair of axes."""
    usual = {
        "frame_width": WIDTH,
        "frame_height": HEIGHT,
        "legend_position": "right",
        "legend_limit": 100,
        "legend_opts": _LEGEND,
        "show_grid": True,
        "shared_axes": False,
        "toolbar": "above",
        "active_tools": [],  # so that the wheel scrolls the page
    }
    return hv.Overlay(layers).opts(
        title=plain(title).replace("{", "{{").replace("}", "}}"),
        xlabel=plain(xlabel),
        ylabel=plain(ylabel),
        **usual | options,
        backend="bokeh",
    )


def size_axes(layers: Sequence[Any], k: ArrayLike, title: str, ylabel: str, **options: Any) -> Any:
    """Axes whose x is the number of features, on a log scale."""
    least, most = float(np.asarray(k).min()), float(np.asarray(k).max())
    steps = (1,) if most / least > 2000 else (1, 2, 5)
    round_sizes = [step * 10**power for power in range(9) for step in steps]
    ticks = [size for size in round_sizes if least <= size <= most]
    ticks = ticks if len(ticks) > 2 else sorted({int(least), *ticks, int(most)})
    xlabel = options.pop("xlabel", SIZE_LABEL)
    options |= {"xlim": size_range(k), "xticks": [(t, f"{t:,}") for t in ticks]}
    return axes(layers, title, xlabel, ylabel, logx=True, **options)


def size_range(k: ArrayLike) -> tuple[float, float]:
    """The ends of an axis of sizes."""
    return float(np.asarray(k).min()) / 1.1, float(np.asarray(k).max()) * 1.1


def named_ticks(names: Iterable[object]) -> list[tuple[int, str]]:
    return [(place, short(name)) for place, name in enumerate(names)]


def rows(names: Sequence[object]) -> dict[str, Any]:
    """The options of a y axis that lists names, from the top down."""
    return {
        "yticks": named_ticks(names),
        "ylim": (-0.6, len(names) - 0.4),
        "invert_yaxis": True,
        "frame_height": max(140, 30 * len(names)),
        "show_legend": False,
    }


def unit_range(values: np.ndarray) -> tuple[float, float]:
    """From 0, or from the least value if that is negative, to 1."""
    return float(np.nanmin(values, initial=0)) - 0.03, 1.03


def range_holding(*values: ArrayLike) -> tuple[float, float]:
    """A range around the values, at least a fifth wide so that it does not magnify noise."""
    known = np.concatenate([np.ravel(part) for part in values]).astype(float)
    known = known[np.isfinite(known)]
    low, high = (known.min(), known.max()) if known.size else (0, 1)
    low, high = (low, max(high, low + 0.2)) if high < 0.8 else (min(low, high - 0.2), high)
    return float(low - 0.05 * (high - low)), float(high + 0.05 * (high - low))
