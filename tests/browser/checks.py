"""Usage: checks.py CHECK [ARGUMENT...]

What a reader does with a page, and should then see. tests/cli/page.bats makes the runs.
"""

import base64
import csv
import json
import pathlib
import struct
import sys
import urllib.parse

import profile_checks
from reader import PHONE, Reader, number
from selenium.webdriver import ActionChains, Keys

def series(folder, column):
    """One column of each backend's CSV file, by tick."""
    cases = json.loads(pathlib.Path(folder, "run.json").read_text())["cases"]
    return {
        case["label"]: [float(row[column]) for row in csv.DictReader(open(f"{folder}/{case['series']}"))]
        for case in cases
    }


def assert_reads_as_csv(page, figure, folder, column):
    tick, read = page.reading(figure)
    expected = {name: values[tick] for name, values in series(folder, column).items()}
    shown = [name for name in expected if page.switch(name).is_selected()]
    assert shown and {name: number(read[name]) for name in shown} == {name: expected[name] for name in shown}, read
    assert not (set(expected) - set(shown)) & set(read)
    return tick


def state(page):
    return urllib.parse.parse_qs(urllib.parse.urlparse(page.browser.current_url).fragment)


def zoom(page):
    first, last = state(page)["v1.ticks"][0].split("-")
    return int(first), int(last)


def opens_on_the_decision(folder):
    with Reader(f"{folder}/report.html") as page:
        page.wait_until(lambda: page.all(".decision .plot canvas"))
        for part in (".advice", ".decision figure", ".view > .grid"):
            assert page.run("return arguments[0].getBoundingClientRect().bottom <= innerHeight", page.one(part)), part
        shown = page.texts(".view > .grid td:first-child")
        assert "malloc" in shown and len(shown) < len(page.all(".switches input"))
        assert sorted(page.texts(".backends dt")) == sorted(shown) and all(page.texts(".backends dd"))
        assert all(heading.get_attribute("title") for heading in page.all(".view > .grid th"))


def pointing_reads_the_csv(folder):
    with Reader(f"{folder}/report.html") as page:
        page.click(page.button("Show all"))
        for ending, column in (("-tick-time", "tick_ns"), ("-rss", "peak_rss_bytes")):
            figure = page.chart(ending)
            ticks = []
            for share in (0.2, 0.55, 0.9):
                page.pointer_at(figure, share).perform()
                ticks.append(assert_reads_as_csv(page, figure, folder, column))
            assert ticks[0] < ticks[1] < ticks[2]


def dragging_zooms_all_timelines(folder):
    with Reader(f"{folder}/report.html") as page:
        rss, time = page.chart("-rss"), page.chart("-tick-time")
        for _ in range(3):
            page.drag(time, 0.5, 0.6)
        first, last = zoom(page)
        assert 0 < first < last <= first + 3
        assert page.ticks_shown(time) == page.ticks_shown(rss) == list(range(first, last + 1))
        page.pointer_at(time, 0.99).perform()
        assert assert_reads_as_csv(page, time, folder, "tick_ns") == last
        page.pointer_at(time, 0.5).double_click().perform()
        assert "v1.ticks" not in state(page) and page.ticks_shown(rss)[0] == 0


def the_keyboard_does_as_much(folder):
    with Reader(f"{folder}/report.html") as page:
        while page.browser.switch_to.active_element.tag_name != "input":
            page.press(Keys.TAB)
        first = page.browser.switch_to.active_element.get_attribute("value")
        page.press(Keys.SPACE)
        assert first not in page.texts(".view > .grid td:first-child")
        while page.browser.switch_to.active_element.get_attribute("class") != "plot":
            page.press(Keys.TAB)
        figure = page.browser.switch_to.active_element.find_element("xpath", "ancestor::figure")
        column = "tick_ns" if figure.get_attribute("data-name").endswith("time") else "peak_rss_bytes"
        page.wait_until(lambda: page.all(".plot canvas", figure))
        page.press(Keys.ARROW_RIGHT * 3)
        ActionChains(page.browser).key_down(Keys.SHIFT).send_keys(Keys.ARROW_RIGHT * 4).key_up(Keys.SHIFT).perform()
        assert assert_reads_as_csv(page, figure, folder, column) == 43
        page.press("+" * 12)
        assert zoom(page) == (42, 44)
        page.press(Keys.ARROW_LEFT * 2)
        assert assert_reads_as_csv(page, figure, folder, column) == 41 and zoom(page) == (41, 43)
        page.press(Keys.ESCAPE)
        assert not {"v1.ticks", "v1.at"} & set(state(page))


def hiding_refits_and_is_followed(folder, largest):
    """`largest` takes by far the most memory."""

    def top(figure):
        return max(number(text) for text in page.texts(".dygraph-axis-label-y", figure))

    with Reader(f"{folder}/report.html") as page:
        peaks = {name: max(values) for name, values in series(folder, "peak_rss_bytes").items()}
        page.click(page.button("Show all"))
        rss = page.chart("-rss")
        assert top(rss) < peaks[largest] / 2 and f"Off the scale: {largest}" in page.one(".remarks", rss).text
        tradeoff = page.chart("-tradeoff")
        front = page.one(".remarks", tradeoff).text.removeprefix("On the front: ").rstrip(".").split(", ")
        assert min(peaks[name] for name in front) < 1.1 * min(peaks.values())
        for name in set(peaks) - {largest}:
            page.switch(name).click()
        assert top(rss) > peaks[largest] / 2
        assert page.one(".remarks", tradeoff).text == f"On the front: {largest}."
        page.click(page.one(".grounds summary"))
        assert set(page.texts("tr[data-backend] td:first-child")) == set(page.texts(".backends dt")) == {largest}
        assert not any(front[0] in note and largest not in note for note in page.texts(".grounds li"))


def a_worst_frame_leads_to_its_tick(folder):
    with Reader(f"{folder}/report.html") as page:
        row = page.one(".view > .grid tr[data-backend]")
        times = series(folder, "tick_ns")[row.get_attribute("data-backend")]
        page.click(page.one("[data-tick] a", row))
        figure = page.one('figure[data-name$="-tick-time"]')
        tick = assert_reads_as_csv(page, figure, folder, "tick_ns")
        assert times[tick] == max(times[1:]) and zoom(page)[0] <= tick < zoom(page)[1] <= tick + 20
        assert 0 <= page.run("return arguments[0].getBoundingClientRect().top", figure) < 400


def a_view_survives_a_reload_and_a_link(folder, odd):
    def seen(page):
        figure = page.chart("-tick-time")
        return page.reading(figure), page.ticks_shown(figure), page.texts(".view > .grid td:first-child")

    with Reader(f"{folder}/report.html") as page:
        page.click(page.button("Show all"))
        page.switch("malloc").click()
        figure = page.chart("-tick-time")
        page.drag(figure, 0.3, 0.6)
        page.pointer_at(figure, 0.5).click().perform()
        before, link = seen(page), page.browser.current_url
        assert odd in before[2] and "malloc" not in before[2]
        page.browser.refresh()
        assert seen(page) == before
    with Reader(f"{folder}/report.html") as other:
        other.browser.get(link)
        other.wait_until(lambda: not other.switch("malloc").is_selected())
        assert seen(other) == before


def save_png(page, figure):
    saved = pathlib.Path(figure.get_attribute("data-name") + ".png")
    page.click(page.button("Save PNG", figure))
    page.wait_until(lambda: saved.exists() and saved.read_bytes().endswith(b"IEND\xaeB`\x82"))
    picture = saved.read_bytes()
    saved.unlink()
    width, height = struct.unpack(">II", picture[16:24])
    assert width == 1920 and height >= 1080
    return picture


def a_chart_is_saved_as_shown(folder):
    with Reader(f"{folder}/report.html") as page:
        figure = page.chart("-rss")
        whole = save_png(page, figure)
        assert save_png(page, figure) == whole
        page.drag(page.chart("-rss"), 0.3, 0.6)
        assert save_png(page, figure) != whole
        page.click(next(fold for fold in page.all("summary") if fold.text == "Heap maps"))
        save_png(page, page.one('figure[data-name$="malloc-heap-map"]'))


def print_without(folder, backend):
    with Reader(f"{folder}/report.html") as page:
        page.switch(backend).click()
        page.drag(page.chart("-tick-time"), 0.5, 0.6)
        print("%d-%d" % zoom(page))
        printed = page.browser.execute_cdp_cmd("Page.printToPDF", {})
        pathlib.Path("printed.pdf").write_bytes(base64.b64decode(printed["data"]))


def a_phone_keeps_names_and_switches_in_view(folder):
    def box(part):
        return page.run("return arguments[0].getBoundingClientRect().toJSON()", part)

    with Reader(f"{folder}/report.html", PHONE) as page:
        grid = page.scroll_to(page.one(".view > .grid"))
        assert page.run("arguments[0].scrollLeft = 9999; return arguments[0].scrollLeft", grid) > 0
        assert 0 <= box(page.one("td", grid))["left"] < 20
        figure = page.chart("-waste")
        assert box(page.one(".switches"))["top"] == 0
        assert page.run("return document.documentElement.scrollWidth") <= PHONE[0]
        for part in page.all("figcaption span, .dygraph-axis-label", figure):
            assert float(part.value_of_css_property("font-size").removesuffix("px")) >= 12


def without_scripts_gnuplot_draws(folder):
    with Reader(f"{folder}/report.html") as page:
        assert not page.texts(".decision svg")
        page.browser.execute_cdp_cmd("Emulation.setScriptExecutionDisabled", {"value": True})
        page.browser.refresh()
        assert page.one(".decision svg").is_displayed() and not page.one(".switches").is_displayed()


def a_comparison_draws_both_runs_alike(path, backend):
    with Reader(path) as page:
        figure = page.chart("-tick-time-compared")
        page.pointer_at(figure, 0.5).perform()
        read = page.reading(figure)[1]
        assert read[f"{backend}, before"] == read[f"{backend}, after"]
        curves = json.loads(page.one("script", figure).get_attribute("textContent"))["curves"]
        before, after = (curve["ticks"] for curve in curves if curve["backend"] == backend)
        assert before == after
        page.switch(backend).click()
        page.pointer_at(figure, 0.5).perform()
        assert f"{backend}, before" not in page.reading(figure)[1]


def notes_follow_the_backends_shown(folder):
    with Reader(f"{folder}/report.html") as page:
        page.click(page.button("Show all"))
        page.click(page.one(".grounds summary"))
        peaks = {name: max(values) for name, values in series(folder, "peak_rss_bytes").items()}
        page.click(page.switch(min(peaks, key=peaks.get)))
        del peaks[min(peaks, key=peaks.get)]
        note = next(each for each in page.texts(".grounds li") if "peak" in each and "of those shown" in each)
        assert any(f"shown: {name}, at" in note for name in peaks if peaks[name] == min(peaks.values())), note


def tables_sort_by_their_figures(folder):
    with Reader(f"{folder}/report.html") as page:
        page.click(page.button("Show all"))
        grid = page.one(".view > .grid")
        column = page.texts("th", grid).index("peak RSS") + 1
        for is_falling in (True, False):
            page.click(page.button("peak RSS", grid))
            peaks = [number(text) for text in page.texts(f"td:nth-child({column})", grid)]
            assert len(set(peaks)) > 2 and peaks == sorted(peaks, reverse=is_falling)


def a_finger_selects_a_range(folder):
    with Reader(f"{folder}/report.html", PHONE) as page:
        plot = page.one(".plot", page.chart("-tick-time"))
        box = page.run("return arguments[0].getBoundingClientRect().toJSON()", plot)
        page.browser.execute_cdp_cmd("Emulation.setTouchEmulationEnabled", {"enabled": True})
        for kind, share in (("Start", 0.4), ("Move", 0.5), ("Move", 0.7), ("End", None)):
            points = [{"x": box["x"] + share * box["width"], "y": box["y"] + box["height"] / 2}] if share else []
            page.browser.execute_cdp_cmd("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
        page.wait_until(lambda: "v1.ticks" in state(page))
        assert 0 < zoom(page)[0] < zoom(page)[1] < 300


def nothing_is_cut_off_on_a_phone(path):
    with Reader(path, PHONE) as page:
        for figure in page.all("figure.is-live:not([hidden])"):
            page.chart(figure.get_attribute("data-name"))
        edges = page.run(
            """return [...document.querySelectorAll("figure canvas, figure svg")]
                .filter((part) => part.checkVisibility()).map((part) => part.getBoundingClientRect().right)"""
        )
        assert edges and max(edges) <= PHONE[0] >= page.run("return document.documentElement.scrollWidth")


def the_page_follows_a_dark_theme(folder):
    with Reader(f"{folder}/report.html") as page:
        light = page.brightness()
        feature = {"name": "prefers-color-scheme", "value": "dark"}
        page.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": [feature]})
        assert page.brightness() < 80 and light > 200


def breaches_are_on_the_first_screen(folder, worst, limit):
    with Reader(f"{folder}/report.html") as page:
        assert page.run("return arguments[0].getBoundingClientRect().bottom <= innerHeight", page.one(".breaches"))
        row = dict(zip(page.texts(".breaches th"), page.texts(".breaches tbody tr:first-child td")))
        rss = series(folder, "peak_rss_bytes")[worst]
        first = next(tick for tick, value in enumerate(rss) if tick and value > int(limit))
        assert (row["who"], int(row["first at tick"])) == (worst, first), row
        assert abs(number(row["value then"]) / rss[first] - 1) < 0.01
        assert abs(number(row["reaches"]) / max(rss) - 1) < 0.01


def a_history_is_read_and_zoomed(path, ending):
    with Reader(path) as page:
        figure = page.chart(ending)
        page.pointer_at(figure, 0.95).perform()
        assert "c8" in page.one(".place", figure).text and "1.51 us" in page.one(".key", figure).text
        page.drag(figure, 0.4, 0.7)
        labels = page.texts(".dygraph-axis-label-x", figure)
        assert labels and not {"c1", "c8"} & set(labels)


def everything_draws(path):
    with Reader(path) as page:
        names = [figure.get_attribute("data-name") for figure in page.all("figure.is-live:not([hidden])")]
        assert names
        for name in names:
            assert page.texts(".dygraph-axis-label", page.chart(name))


if __name__ == "__main__":
    (globals().get(sys.argv[1]) or getattr(profile_checks, sys.argv[1]))(*sys.argv[2:])
