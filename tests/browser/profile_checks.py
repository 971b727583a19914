"""What a reader does with the page of a profile of tests/programs/explored.cc, and should then see."""

import pathlib
import re

from reader import Reader, number
from selenium.webdriver import ActionChains, Keys

TILE_BYTES = 5000 * 2000
PLAY_FRAMES = 600


def opened(folder):
    page = Reader(f"{folder}/report.html")
    page.wait_until(lambda: page.all(".explorer.is-ready .ranking tbody tr"))
    return page


def ranking(page):
    """Each site's row by its headings, in order. A site goes by its function."""
    headings = page.texts(".ranking th")
    rows = [dict(zip(headings, page.texts("td", row))) for row in page.all(".ranking tbody tr")]
    return {row["site"].split(" (")[0]: row for row in rows}


def in_view(page, selector):
    return page.run("const {top} = arguments[0].getBoundingClientRect(); return top >= 0 && top < innerHeight - 40", page.one(selector))


def point_at_tile(page, figure, share, row):
    """Returns what the figure says of it."""
    canvas = page.scroll_to(page.one("canvas", figure))
    x, y = (share - 0.5) * canvas.size["width"], 19 * row + 9 - canvas.size["height"] / 2
    ActionChains(page.browser, duration=0).move_to_element_with_offset(canvas, int(x), int(y)).perform()
    return page.one(".place", figure).text


def readings(page, figure):
    """Of all the figure's boxes, by the arrow keys."""
    page.run("arguments[0].focus()", page.one(".tiles", figure))
    found = []
    while len(found) < 2 or found[-1] != found[-2]:
        page.press(Keys.ARROW_RIGHT)
        found.append(page.one(".place", figure).text)
    return found[:-1]


def everything_follows_a_selection(folder):
    with opened(folder) as page:
        page.click(page.button("Allocations"))
        timeline = page.chart(".allocations")
        page.run("document.querySelector('.explorer').scrollIntoView()")
        page.drag(timeline, 0.5, 0.7)
        first, last = map(int, re.match(r"Frames (\d+) to (\d+)", page.one(".selection").text).groups())
        calls = f"{300 * (last - first + 1):,}"
        assert {site: row["calls"] for site, row in ranking(page).items() if row["calls"] != "0"} == {"draw_label": calls}
        assert in_view(page, ".ranking tbody tr") and in_view(page, ".flames canvas")
        assert point_at_tile(page, page.one(".flames figure"), 0.5, 0).startswith(f"{calls} (100")
        assert int(re.search(r"frame (\d+)", page.one(".ledger b").text)[1]) <= last
        page.pointer_at(timeline, 0.5).click().perform()
        assert ranking(page)["draw_label"]["calls"] == "300"


def the_slowest_frame_and_the_peak_lead_to_their_site(folder):
    with opened(folder) as page:
        page.click(page.button("the slowest frame"))
        assert page.one(".selection").text.startswith("Frame 120")
        site, row = next(iter(ranking(page).items()))
        assert (site, row["calls"]) == ("load_tiles", "5,000") and in_view(page, ".ranking tbody tr")
        page.click(page.button("the peak"))
        site, row = next(iter(ranking(page).items()))
        assert site == "load_tiles" and abs(number(row["at the peak"]) / TILE_BYTES - 1) < 0.01
        page.browser.refresh()
        page.wait_until(lambda: page.all(".explorer.is-ready .ranking tbody tr"))
        assert next(iter(ranking(page).items())) == (site, row)


def the_flame_graph_is_live(folder):
    with opened(folder) as page:
        flames = page.one(".flames figure")
        boxes = readings(page, flames)
        assert any(box.startswith(f"{200 * PLAY_FRAMES:,}") and box.endswith("draw_map") for box in boxes), boxes
        page.one(".flames input").send_keys("draw_menu")
        assert page.one(".flames .found").text.startswith(f"Found: {100 * PLAY_FRAMES:,}")
        row = next(row for row in range(8) if point_at_tile(page, flames, 0.8, row).endswith("draw_menu"))
        ActionChains(page.browser).click().perform()
        assert point_at_tile(page, flames, 0.1, row).endswith("draw_menu")
        page.click(page.button("Callers"))
        assert [box.split(": ")[1] for box in readings(page, flames)][1:3] == ["draw_menu", "main"]
        page.click(page.button("All stacks"))
        page.click(page.button("bytes", page.one(".ranking .choices")))
        assert any(box.startswith("9.54 MiB") and "load_tiles" in box for box in readings(page, flames))
        page.click(page.button("Save PNG", flames))
        page.wait_until(pathlib.Path("flames.png").exists)
        cells = readings(page, page.one('figure[data-name="lifetimes"]'))
        assert any(cell.startswith("5,000 objects") and "load_tiles" in cell for cell in cells), cells


def a_site_has_a_view_of_its_own(folder):
    with opened(folder) as page:
        page.one(".ranking input").send_keys("LABEL")
        assert list(ranking(page)) == ["draw_label"]
        page.click(page.one(".ranking tbody a"))
        assert page.one(".site-view mark").text.endswith("""'x'); // </script><img src="x"> & "text\"""")
        callers = dict(zip(page.texts(".callers td.site"), page.texts(".callers td.number")))
        assert callers == {"draw_map, from main": f"{200 * PLAY_FRAMES:,}", "draw_menu, from main": f"{100 * PLAY_FRAMES:,}"}
        assert readings(page, page.one('figure[data-name="site-lifetimes"]'))[0].startswith(f"{300 * PLAY_FRAMES:,} objects")
        page.one(".ranking input").send_keys(Keys.BACKSPACE * 5, "tiles")
        page.click(page.one(".ranking tbody a"))
        held = page.one('figure[data-name="site-live-bytes"]')
        assert "9.54 MiB in frames 120 to 125" in readings(page, held)
        assert point_at_tile(page, held, 0.9, 1).startswith("0 B")


def advice_comes_first_and_leads_to_its_site(folder):
    with opened(folder) as page:
        links = next(each for each in page.all(".links") if "Tried in the running program" in each.text)
        assert in_view(page, ".links") and links.location["y"] < page.one(".explorer").location["y"]
        page.click(page.one(".how summary"))
        assert "#include <heaptick/" in page.one(".how pre").text
        page.click(page.one("a", links))
        assert page.one(".site-view h3").text.startswith("draw_label") and in_view(page, ".site-view h3")


def a_name_stays_text(folder, name):
    with opened(folder) as page:
        page.click(next(link for link in page.all(".ranking tbody a") if link.text.startswith(name)))
        assert page.one(".site-view h3").text.startswith(name)
