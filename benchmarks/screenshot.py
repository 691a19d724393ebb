"""Makes docs/screenshot.svg: the demo, with its tests really run.

python -m benchmarks.screenshot
"""

import asyncio
import os
import re
import tempfile
from pathlib import Path

from critic_tui.demo import make_project
from tests.support.app import settled_app

TARGET = Path(__file__).parents[1] / "docs" / "screenshot.svg"


async def shoot(folder: Path) -> str:
    async with settled_app((140, 30), directory=folder, no_model=True, run=True) as user:
        await user.press("g")
        await user.pilot.pause(0.5)
        picture: str = user.app.export_screenshot(title="critic demo")
    picture = picture.replace("<svg ", '<svg xml:space="preserve" ', 1)
    # Without the web fonts, which GitHub would not load anyway.
    return re.sub(r"@font-face \{.*?\}", "", picture, flags=re.DOTALL)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for kind in ("CACHE", "CONFIG", "STATE"):
            os.environ[f"XDG_{kind}_HOME"] = f"{scratch}/{kind}"
        make_project(folder := Path(scratch, "shop"))
        TARGET.write_text(asyncio.run(shoot(folder)), "utf-8")


if __name__ == "__main__":
    main()
