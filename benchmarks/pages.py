"""Time each page of the web app in Chromium, and the labelling of 500 selected photos.

python -m benchmarks.pages DATA WORK [--photos 100000]

The work is done on a copy of a filled collection, in which only ten styles keep their labels.
Each page is timed after a change, so that the server has kept nothing of it, and then again.
The Sites step is timed on a second copy, in which nine photos in ten have no site.
"""

import argparse
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from benchmarks.filling import STYLES, filled
from heritage_retrieval import Collection
from heritage_retrieval.viewer import Viewer

_LABELLED, _SELECTED, _RUNS, _CONFIRMED = 10, 500, 10, 3
_PHOTO = "main :is(.tile, .pin, .strip, .stage, .mount) img"
_SHOWN = """(selector) => [...document.querySelectorAll(selector)]
  .some((one) => one.naturalWidth !== 0) && performance.now()"""
_REDRAWN = """(summary) => document.querySelector(".workbench").textContent.includes(summary)
  && document.querySelector(".grid > li") !== null"""
_PAINTED = """new Promise((done) => requestAnimationFrame(() => setTimeout(done)))
  .then(() => performance.now())"""


def copy_of(source: Path, name: str, change: Callable[[Collection], None]) -> Collection:
    """The copy is made and changed on the first call."""
    home = source.with_name(f"{source.name}-{name}")
    if not home.exists():
        shutil.rmtree(scratch := home.with_suffix(".unfinished"), ignore_errors=True)
        change(Collection(shutil.copytree(source, scratch, copy_function=_copy)))
        scratch.rename(home)
    return Collection(home)


def put_to_use(collection: Collection) -> None:
    collection.relabel(styles=[f"Style {n}" for n in range(_LABELLED, STYLES)], clear=True)
    collection.publish(all=True)


def forget_sites(collection: Collection) -> None:
    """One site in ten stays."""
    photos = Viewer(collection).photos(None, count=sys.maxsize, every=True).photos
    collection.set_site([one.sha256 for one in photos if one.metadata["site"][-1] != "9"], None)


def _copy(source: str, target: str) -> None:
    """Previews never change, and would take gigabytes."""
    if source.endswith(".jpg"):
        Path(target).hardlink_to(source)
    else:
        shutil.copy2(source, target)


@contextmanager
def served(collection: Collection) -> Iterator[str]:
    command = [sys.executable, "-m", "heritage_retrieval", "serve", "--port", "0", "-c"]
    with subprocess.Popen([*command, collection.path], stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.terminate()


def seconds_to_show(page: Page, address: str, selector: str, *, settle: bool = True) -> float:
    """Count from the start of a page load. With `settle`, later work is waited for, untimed."""
    page.goto("about:blank")
    page.goto(address, wait_until="commit")
    shown = page.wait_for_function(_SHOWN, arg=selector, polling=20).json_value()
    if settle:
        page.wait_for_load_state("networkidle")
    return shown / 1000


def seconds_to_label(page: Page, address: str, style: str) -> tuple[float, float]:
    """Count from Enter until the grid shows the photos that are left. Also time the request."""
    page.goto("about:blank")
    page.goto(f"{address}#/browse/%20")
    for shown in (120, 240, 480, 960):
        page.locator(".more button").click()
        page.locator(".grid > li").nth(shown - 1).wait_for()
    page.locator(".tick input").first.click()
    page.locator(".tick input").nth(_SELECTED - 1).click(modifiers=["Shift"])
    page.locator(".editing input").first.fill(style)
    page.wait_for_timeout(1500)  # The photos that were scrolled past are still arriving.
    began = page.evaluate("performance.now()")
    with page.expect_request_finished(lambda request: request.url.endswith("/relabel")) as asked:
        page.keyboard.press("Enter")
    page.wait_for_function(_REDRAWN, arg=f"Relabelled {_SELECTED} photos", polling=20)
    return (page.evaluate(_PAINTED) - began) / 1000, asked.value.timing["responseEnd"] / 1000


def measure(page: Page, address: str, collection: Collection, only: list[str]) -> None:
    photo = Viewer(collection).photos(None).photos[0].sha256
    views = {
        "Search": ("search", _PHOTO),
        "Matches": (f"search/{photo}", ".grid img"),
        "Styles": ("browse", _PHOTO),
        "One style": ("browse/Style%201", _PHOTO),
        "Without a style": ("browse/%20", _PHOTO),
        "Map": ("map", _PHOTO),
        "Survey: Label": ("survey", _PHOTO),
        "Survey: Groups": ("survey/groups", _PHOTO),
        "Survey: Monuments": ("survey/monuments", _PHOTO),
        "Review": ("review", _PHOTO),
        "Report": ("report", f"{_PHOTO}, .matrix"),
        "Report, to its new scores": ("report", "main:not(:has(progress, .loading)) .matrix"),
        "Publish": ("publish", _PHOTO),
        "History": ("history", _PHOTO),
    }
    print(f"Server just started: {seconds_to_show(page, address, _PHOTO):.2f} s")
    print("| Page | After a change | Again |\n|---|--:|--:|")
    for turn, (name, (view, selector)) in enumerate(views.items()):
        if not only or name in only:
            collection.relabel(photo, to=f"Style {turn % 2}")
            first, again = (seconds_to_show(page, f"{address}#/{view}", selector) for _ in range(2))
            print(f"| {name} | {first:.2f} | {again:.2f} |", flush=True)
            collection.undo()
    if not only or "Labelling" in only:
        # An undo fits nothing, so the first run would pay for what the last benchmark took back.
        collection.relabel(photo, to="Style 0")
        collection.undo()
        print("| Labelling | Answered | Grid drawn | A search straight afterwards |")
        for run in range(_RUNS):
            whole, request = seconds_to_label(page, address, f"Style {run % _LABELLED}")
            search = seconds_to_show(page, f"{address}#/search/{photo}", ".grid img")
            print(f"| {run + 1} | {request:.2f} | {whole:.2f} | {search:.2f} |", flush=True)
        for _ in range(_RUNS):
            collection.undo()


def measure_sites(page: Page, address: str, collection: Collection) -> None:
    """The second load and a confirmation compete with the search for the other proposals."""
    (collection.path / "vectors/links.npz").unlink(missing_ok=True)
    seconds_to_show(page, address, _PHOTO)
    collection.relabel(Viewer(collection).photos(None).photos[0].sha256, to="Style 0")
    began, view = time.monotonic(), f"{address}#/survey/sites"
    first, again = (seconds_to_show(page, view, _PHOTO, settle=False) for _ in range(2))
    print(f"| Survey: Sites | {first:.2f} | {again:.2f} |", flush=True)
    for _ in range(_CONFIRMED):
        page.wait_for_timeout(20_000)
        card, clicked = page.locator(".cards > li").first.element_handle(), time.monotonic()
        page.get_by_role("button", name="Confirm", exact=True).first.click()
        card.wait_for_element_state("hidden")
        page.locator(".cards > li").first.wait_for()
        seconds, state = time.monotonic() - clicked, page.locator(".progress").inner_text()
        print(f"Confirmed, with the next cards, in {seconds:.2f} s beside {state!r}", flush=True)
    page.get_by_role("button", name="Show more").wait_for(timeout=0)
    print(f"The other cards after {time.monotonic() - began:.0f} s", flush=True)
    every = page.get_by_role("button", name="Confirm all").inner_text(timeout=0)
    print(f"'{every}' after {time.monotonic() - began:.0f} s")
    for _ in range(1 + _CONFIRMED):
        collection.undo()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--photos", type=int, default=100_000)
    parser.add_argument("--only", nargs="*", default=[], help='names of rows, or "Labelling"')
    options = parser.parse_args()
    collection = copy_of(filled(options.data, options.work, options.photos), "in-use", put_to_use)
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1400, "height": 900}, bypass_csp=True)
        page.set_default_timeout(60_000)
        with served(collection) as address:
            measure(page, address, collection, options.only)
        if not options.only or "Survey: Sites" in options.only:
            with served(unsited := copy_of(collection.path, "unsited", forget_sites)) as address:
                measure_sites(page, address, unsited)


if __name__ == "__main__":
    main()
