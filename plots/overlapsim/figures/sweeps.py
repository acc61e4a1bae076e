"""Reading what `overlapsim sweep --json` prints."""

from collections.abc import Iterable, Sequence

from overlapsim.figures.style import Json, literal
from overlapsim.program import InputError


def paths_on(sweep: Json, axis: int) -> list[str]:
    return [path for path, home in zip(sweep["varied"], sweep["axes"], strict=True) if home == axis]


def axis_title(sweep: Json, path: str) -> str:
    title = literal(sweep["titles"][sweep["varied"].index(path)])
    return title[:1].upper() + title[1:]


def labelled_rows(sweep: Json) -> list[Json]:
    """Each with its "labels": by path, its settings in words."""
    return [
        {**row, "labels": dict(zip(sweep["varied"], labels, strict=True))}
        for row, labels in zip(sweep["rows"], sweep["labels"], strict=True)
    ]


def possible_rows(sweep: Json) -> list[Json]:
    return [row for row in labelled_rows(sweep) if "reason" not in row]


def point_label(row: Json, paths: Sequence[str]) -> str:
    return ", ".join(row["labels"][path] for path in paths)


def chosen_labels(usual: Sequence[str], own: Sequence[str]) -> list[str]:
    """The user's own, if there are any: in turn, or each as OLD=NEW, where OLD is a usual label or its value."""
    renamed = {old.strip(): new for old, sign, new in (label.partition("=") for label in own) if sign}
    names = [{label, label.rpartition(": ")[2]} for label in usual]
    if len(renamed) == len(own) and renamed.keys() <= set().union(*names):
        own = [
            next((renamed[old] for old in each & renamed.keys()), label)
            for label, each in zip(usual, names, strict=True)
        ]
    if own and len(own) != len(usual):
        raise InputError(f"give --label {len(usual)} times, or as OLD=NEW, for these: {'; '.join(usual)}")
    return [literal(label) for label in own or usual]


def place(row: Json, paths: Sequence[str]) -> tuple[str, ...]:
    return tuple(str(row[path]) for path in paths)


def grouped(rows: Iterable[Json], paths: Sequence[str]) -> dict[tuple[str, ...], list[Json]]:
    """In the order of their first rows."""
    groups: dict[tuple[str, ...], list[Json]] = {}
    for row in rows:
        groups.setdefault(place(row, paths), []).append(row)
    return groups
