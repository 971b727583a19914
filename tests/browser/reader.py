"""A reader of heaptick's pages: Chromium, driven by mouse and keyboard through Selenium."""

import os
import pathlib
import shutil

from selenium import webdriver
from selenium.webdriver import ActionChains
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

LAPTOP = (1440, 900)
PHONE = (390, 844)

# It turns any request into an error in the console, without letting the request out.
POLICY = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:"

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--disable-dev-shm-usage",
    "--no-first-run",
    "--no-proxy-server",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]


UNITS = {"B": 1, "KiB": 1024, "MiB": 1024**2, "ns": 1, "us": 1000, "ms": 1000000}


def number(text):
    figure, unit = text.split()
    return float(figure.replace(",", "")) * UNITS[unit]


class Reader:
    def __init__(self, page, screen=LAPTOP):
        folder = pathlib.Path.cwd()
        guarded = folder / "guarded.html"
        meta = f'<head><meta http-equiv="Content-Security-Policy" content="{POLICY}">'
        guarded.write_bytes(pathlib.Path(page).read_bytes().replace(b"<head>", meta.encode(), 1))
        options = webdriver.ChromeOptions()
        for flag in FLAGS + (["--no-sandbox"] if os.getuid() == 0 else []):
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        self.browser = webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
        self.browser.execute_cdp_cmd(
            "Emulation.setDeviceMetricsOverride",
            {"width": screen[0], "height": screen[1], "deviceScaleFactor": 1, "mobile": screen == PHONE},
        )
        self.browser.execute_cdp_cmd("Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(folder)})
        self.browser.get(guarded.as_uri())

    def __enter__(self):
        return self

    def __exit__(self, kind, *_):
        logged = self.console()
        self.browser.quit()
        assert kind or not logged, logged

    def console(self):
        """Some builds of dygraphs remark on the outliers that a page keeps off the scale."""
        messages = [entry["message"] for entry in self.browser.get_log("browser")]
        return [message for message in messages if "points out of Y bounds" not in message]

    def run(self, script, *arguments):
        return self.browser.execute_script(script, *arguments)

    def wait_until(self, condition):
        return WebDriverWait(self.browser, 60, 0.02).until(lambda _: condition())

    def all(self, selector, within=None):
        return (within or self.browser).find_elements(By.CSS_SELECTOR, selector)

    def one(self, selector, within=None):
        return self.all(selector, within)[0]

    def texts(self, selector, within=None):
        """Only what can be seen."""
        return self.run(
            """return [...(arguments[1] || document).querySelectorAll(arguments[0])]
                .filter((part) => part.checkVisibility()).map((part) => part.textContent)""",
            selector,
            within,
        )

    def brightness(self):
        """The screen's mean, from 0 to 255."""
        return self.browser.execute_async_script(
            """const [shot, done] = arguments, image = new Image(), pen = new OffscreenCanvas(32, 32).getContext("2d");
            image.onload = () => {
                pen.drawImage(image, 0, 0, 32, 32);
                done(pen.getImageData(0, 0, 32, 32).data.reduce((sum, value, at) => sum + (at % 4 === 1) * value, 0) / 1024);
            };
            image.src = "data:image/png;base64," + shot;""",
            self.browser.get_screenshot_as_base64(),
        )

    def scroll_to(self, part):
        self.run("arguments[0].scrollIntoView({block: 'center'})", part)
        return part

    def click(self, part):
        self.scroll_to(part).click()

    def press(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()

    def switch(self, backend):
        return next(each for each in self.all(".switches input") if each.get_attribute("value") == backend)

    def button(self, text, within=None):
        return next(each for each in self.all("button", within) if each.get_attribute("textContent") == text)

    def chart(self, ending):
        """Unfolds and scrolls to the figure whose file name has this ending."""
        figure = self.one(f'figure[data-name$="{ending}"]')
        for summary in figure.find_elements(By.XPATH, "ancestor::details[not(@open)]/summary"):
            self.click(summary)
        self.scroll_to(figure)
        self.wait_until(lambda: self.all(".plot canvas", figure))
        return figure

    def pointer_at(self, figure, share, actions=None):
        """`share` is of the plot's width, from its left."""
        plot = self.one(".plot", figure)
        actions = actions or ActionChains(self.browser, duration=0)
        return actions.move_to_element_with_offset(plot, int((share - 0.5) * plot.size["width"]), 0)

    def drag(self, figure, start, end):
        pressed = self.pointer_at(figure, start).click_and_hold()
        self.pointer_at(figure, end, self.pointer_at(figure, (start + end) / 2, pressed)).release().perform()

    def ticks_shown(self, figure):
        return [int(text.replace(",", "")) for text in self.texts(".dygraph-axis-label-x", figure)]

    def reading(self, figure):
        """The tick that the key is of, and each curve's exact value there as it is written."""
        values = self.run(
            """return [...arguments[0].querySelectorAll(".key li")].map((entry) =>
                [".name", "b", "small"].map((part) => entry.querySelector(part).textContent))""",
            figure,
        )
        tick = int(self.one(".place", figure).text.split()[1].replace(",", ""))
        return tick, {
            name: rounded if not exact or exact.startswith("ends") else exact.split(", ")[0]
            for name, rounded, exact in values
        }
