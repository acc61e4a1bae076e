"""What the docs hold that is run or generated. The tests use it too."""

import json
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import drawings

DOCS = Path(__file__).resolve().parents[1] / "docs"
BLOCK = re.compile(r"^```(\w+) ?(\S*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)
AS_ROOT = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
CONSOLE = re.compile(r"^```console\n\$ ([^\n]*)\n.*?^```$", re.DOTALL | re.MULTILINE)
PICTURE = re.compile(r"!\[.*?\]\((?:docs/)?images/(.*?)\)")


def commands_of(page: str) -> list[str]:
    """The commands of its `console` and `sh` blocks, and those in the last cells of its tables."""
    lines = [line for kind, _, text in BLOCK.findall(page) if kind == "sh" for line in text.splitlines()]
    return CONSOLE.findall(page) + lines + re.findall(r"\? \| `(overlapsim .*)` \|$", page, re.MULTILINE)


def follow(page: str, folder: Path) -> str:
    """Saves the page's named blocks in `folder`, and runs its commands there. Returns the page with their output."""
    (folder / "examples").symlink_to(DOCS.parent / "examples")
    for _, name, text in BLOCK.findall(page):
        if name:
            (folder / name).write_text(text)
    environment = os.environ | AS_ROOT
    printed = {
        command: subprocess.check_output(command, shell=True, cwd=folder, env=environment, text=True)
        for command in commands_of(page)
    }
    return CONSOLE.sub(lambda block: f"```console\n$ {block[1]}\n{printed[block[1]]}```", page)


def notebook() -> str:
    """The tutorial, with each command and its picture as a cell."""
    cells: list[dict[str, Any]] = []
    page = (DOCS / "tutorial.md").read_text()
    for index, part in enumerate(re.split(r"^```sh\n(.*?)\n```$", page, flags=re.M | re.S)):
        cell: dict[str, Any] = {
            "cell_type": "markdown",
            "id": f"cell-{index}",
            "metadata": {},
            "source": PICTURE.sub(lambda picture: "" if f"-o {picture[1]}" in page else picture[0], part).strip(),
        }
        if index % 2:
            source = f'from IPython.display import Image\n\n!{part}\nImage("{part.split()[-1]}")'
            cell.update(cell_type="code", source=source, outputs=[], execution_count=None)
        cells.append(cell)
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    return (
        json.dumps({"cells": cells, "metadata": {"kernelspec": kernel}, "nbformat": 4, "nbformat_minor": 5}, indent=1)
        + "\n"
    )


def put_output(path: Path, text: str) -> None:
    marked = re.compile(r"(?<=--markdown`. -->\n).*(?=<!-- End)", re.DOTALL)
    path.write_text(marked.sub(lambda _: f"\n{text.strip()}\n\n", path.read_text()))


def main() -> None:
    images = DOCS / "images"
    (DOCS / "tutorial.ipynb").write_text(notebook())
    drawings.draw_block(images / "block.png")
    drawings.draw_decompositions(images / "decompositions.png")
    figures, errors = subprocess.check_output(["overlapsim", "validate", "--markdown"], text=True).split("\n\n", 1)
    put_output(DOCS / "validation.md", figures)
    put_output(DOCS / "accuracy.md", errors)
    subprocess.run(["overlapsim", "plot", "accuracy", "-o", images / "accuracy.png"], check=True)
    for path in [*DOCS.glob("*.md"), DOCS.parent / "README.md"]:
        with tempfile.TemporaryDirectory() as folder:
            page = follow(path.read_text(), Path(folder))
            path.write_text(page)
            # Not every picture comes from its page. Those of other people's programs come from bench/recorded.py.
            for name in set(PICTURE.findall(page)) & {file.name for file in Path(folder).iterdir()}:
                shutil.copy(Path(folder) / name, images)


if __name__ == "__main__":
    main()
