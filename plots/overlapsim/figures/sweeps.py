"""Reading what `overlapsim sweep --json` prints."""

from collections.abc import Iterable, Sequence

from overlapsim.figures.style import Json


def paths_on(sweep: Json, axis: int) -> list[str]:
    return [path for path, home in zip(sweep["varied"], sweep["axes"], strict=True) if home == axis]


def possible_rows(sweep: Json) -> list[Json]:
    return [row for row in sweep["rows"] if "reason" not in row]


def place(row: Json, paths: Sequence[str]) -> tuple[str, ...]:
    return tuple(str(row[path]) for path in paths)


def grouped(rows: Iterable[Json], paths: Sequence[str]) -> dict[tuple[str, ...], list[Json]]:
    """In the order of their first rows."""
    groups: dict[tuple[str, ...], list[Json]] = {}
    for row in rows:
        groups.setdefault(place(row, paths), []).append(row)
    return groups
