import json
import os
import shutil

import pytest
from graphs import loaded, part, write
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import Select, WebDriverWait
from typer.testing import CliRunner

import kgfuzzy
from kgfuzzy import UsageError, example
from kgfuzzy.cli import app
from kgfuzzy.present import charts

MARKUP = "</script><img src=x onerror=\"document.title='run'\"> & <b>{{ 7 * 7 }}</b>"
VALUE = json.dumps('=1+1, "so";\tthey\nsay <i>é</i>', ensure_ascii=False)
FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update "
    "--disable-sync --disable-dev-shm-usage --window-size=1400,1000"
)


def triple(row):
    return row["subject"], row["predicate"], row["object"]


def cli(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """`run` on the example, in which a food has markup for a label and a zebra eats an awkward literal."""
    folder = tmp_path_factory.mktemp("zoo")
    turtle = example.turtle().replace('rdfs:label "seeds"', f"rdfs:label {json.dumps(MARKUP)}")
    zebra = next(line.split()[0] for line in turtle.splitlines() if "ex:species ex:zebra" in line)
    path = write(folder / "<u>zoo.ttl", f"{turtle}{zebra} ex:eats {VALUE} .")
    printed = json.loads(cli("run", path, "--store", folder / "store", "--epochs", 6, "--format", "json"))
    return kgfuzzy.open(folder / "store"), printed


@pytest.fixture
def browser(tmp_path):
    binary, driver = shutil.which("chromium") or shutil.which("chromium-browser"), shutil.which("chromedriver")
    if not (binary and driver):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium and chromedriver are not on PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = binary
    for flag in FLAGS.split() + ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0):
        options.add_argument(flag)
    options.add_experimental_option("prefs", {"download.default_directory": str(tmp_path)})
    options.set_capability("goog:loggingPrefs", {"performance": "ALL", "browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chromium:
        yield chromium


def test_run_writes_the_report_and_prints_what_suggest_would(run):
    data, printed = run
    assert printed["report"] == str(data.folder / "report.html")
    assert list(map(triple, printed["suggestions"])) == list(map(triple, data.model().suggest(10)))
    page = (data.folder / "report.html").read_text(encoding="utf-8")
    assert page.count('<li class="fact"') == 200
    assert f"<dd>{printed['metrics']['micro']['mrr']:.3f}</dd>" in page
    assert "Twin of" in page


def test_a_review_in_the_browser(run, browser, tmp_path):
    def find(selector):
        return browser.find_elements(By.CSS_SELECTOR, selector)

    def shown(selector=".fact"):
        script = "return [...document.querySelectorAll(arguments[0])].filter(row => row.offsetHeight)"
        return list(map(triple, browser.execute_script(f"{script}.map(row => ({{...row.dataset}}))", selector)))

    def press(selector, verdict):
        button = find(f"{selector} [value={verdict}]")[0]
        browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", button)
        button.click()

    data = kgfuzzy.open(shutil.copytree(run[0].root, tmp_path / "store"))
    url = (data.folder / "report.html").as_uri()
    browser.get(url)
    everything = shown()
    assert MARKUP in browser.execute_script("return [...document.querySelectorAll('bdi')].map(e => e.innerText)")
    assert not find("img, b, i, u")
    assert browser.title == "default: kgfuzzy report"
    assert not find("#download")[0].is_enabled()

    eats = "<http://example.org/eats>"
    Select(find("#predicate")[0]).select_by_value(eats)
    assert everything != shown() == [fact for fact in everything if fact[1] == eats]
    accepted = shown("#suggestions .fact")[0]
    press("#suggestions .fact:not([hidden])", "accept")
    for _ in range(2):  # given, then taken back
        press("#doubts .fact:not([hidden]):not([data-object^='\"'])", "accept")
    find("#search")[0].send_keys("THEY say")
    (rejected,) = shown()
    assert rejected[2] == VALUE
    press(".fact:not([hidden])", "reject")

    browser.refresh()
    assert find("#tally")[0].text == "1 accepted, 1 rejected"
    find("#search")[0].send_keys("nothing is called this")
    assert not shown()
    find("#download")[0].click()
    WebDriverWait(browser, 20).until(lambda _: (tmp_path / "verdicts.csv").exists())
    data.review(tmp_path / "verdicts.csv")
    data.prepare()
    assert (part(data, "source:accepted"), part(data, "aside:rejected")) == ({accepted}, {rejected})

    events = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
    requests = [event["params"] for event in events if event["method"] == "Network.requestWillBeSent"]
    urls = {request["request"]["url"] for request in requests if request["documentURL"] == url}
    assert {found for found in urls if not found.startswith(("data:", "blob:"))} == {url}
    assert browser.get_log("browser") == []  # where a request that the policy blocked would show


def test_models_are_compared(run, tmp_path):
    data = kgfuzzy.open(shutil.copytree(run[0].root, tmp_path / "store"))
    first, other = run[1]["model"], data.train("other", recipe="paper", epochs=1)
    out = tmp_path / "new" / "both.html"
    assert cli("report", out, "--store", data.root, "--name", first, "--name", "other", "--top", 3) == f"{out}\n"
    page = out.read_text(encoding="utf-8")
    assert page.count('<li class="fact"') == 6
    assert "MRR of other" in page
    assert f"{other.evaluate()['micro']['mrr']:.3f}" in page
    assert "not comparable" not in page


def test_calibration_is_drawn_where_the_model_has_it(run, tmp_path):
    model = run[0].model()
    model.summary["calibration"] = [{"predicted": 0.5, "observed": 1.0, "candidates": 9}]
    page = model.report(tmp_path / "r.html", top=1).read_text(encoding="utf-8")
    assert '<circle cx="230.0" cy="10.0"' in page.partition('id="calibration"')[2]


@pytest.mark.parametrize("turtle", [":a :p :b . :b :p :c .", ":a a :C , :D . :b a :C , :D . :c a :C ."])
def test_a_graph_without_metrics(tmp_path, turtle):
    options = write(tmp_path / "g.ttl", turtle), "--store", tmp_path / "store", "--epochs", 1
    assert "Report" not in cli("run", *options, "--no-report")
    assert not list(tmp_path.rglob("*.html"))
    assert f"Report: {tmp_path / 'r.html'}" in cli("run", *options, "--report", tmp_path / "r.html")
    assert "No facts were held out" in (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "No facts were held out" in kgfuzzy.open(tmp_path / "store").model().report().read_text(encoding="utf-8")


def test_many_predicates_and_classes_leave_it_small(tmp_path):
    turtle = "".join(f":s{i} a :C{i} ; :p{i} :s{i + 1} .\n" for i in range(150))
    model = loaded(tmp_path, turtle).train(epochs=1, dimension=8, evidence=False)
    page = model.report(top=5).read_text(encoding="utf-8")
    assert "The first 60 of 150." in page
    assert len(page) < 80_000


def test_a_graph_named_by_mistake_is_not_overwritten(run, tmp_path):
    path = write(tmp_path / "graph.ttl", ":a :p :b .")
    with pytest.raises(UsageError, match=r"\.html"):
        run[0].model().report(path)
    with pytest.raises(UsageError, match=r"\.html"):
        cli("run", "--example", "--report", path, "--store", tmp_path / "store")
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text().endswith(":a :p :b .")


def test_chart_axes():
    assert charts.ticks(0.73) == pytest.approx([0, 0.2, 0.4, 0.6, 0.8])
    assert charts.ticks(50) == [0, 10, 20, 30, 40, 50]
    assert charts.chart({"diverged": [(1, float("nan"))]}) is None


def test_the_report_names_its_source_but_not_the_folder(run, tmp_path_factory):
    data = kgfuzzy.open(tmp_path_factory.mktemp("elsewhere") / "store")
    data.load(source := run[0].root.parent / "<u>zoo.ttl")
    page = data.train(epochs=0, evidence=False).report().read_text(encoding="utf-8")
    assert page.count("zoo.ttl") > 1 and str(source.parent) not in page
