"""The recording rules and the Grafana dashboard, with real Prometheus. Grafana is not run."""

import datetime
import json
import math
import re
import urllib.parse
import urllib.request
from pathlib import Path

import pytest

from harness import PREFIX, SOURCE, new_id, reserve_port
from harness.processes import Server, program
from harness.roots import line, samples

RULES = PREFIX / "share/usagelog/rules.yml"
DASHBOARD = PREFIX / "share/usagelog/grafana-dashboard.json"
MINUTE, DAY, WEEK = 60, 86400, 7 * 86400
MONDAY = int(datetime.datetime(2026, 3, 23, tzinfo=datetime.timezone.utc).timestamp())
VARIABLES = {"$job": ".*", "$__rate_interval": "5m"}

GRAFANA_TYPES = SOURCE / "node_modules/@grafana/schema/dist/types"
PANEL_TYPES = {"stat": "Stat", "timeseries": "TimeSeries", "bargauge": "BarGauge"}
# Json<T> turns each enum into the strings that stand for it in JSON. Options<T> makes every option
# optional, since Grafana fills in those that are left out.
TYPESCRIPT = """
type Json<T> = T extends string ? `${T}` : T extends object ? {[K in keyof T]: Json<T[K]>} : T;
type Options<T> = Json<Partial<T>>;
"""


def panels(dashboard):
    return [panel for panel in dashboard["panels"] if panel["type"] != "row"]


def test_promtool_passes_the_rules(stack):
    stack.run(program("promtool"), "check", "rules", RULES)
    stack.run(program("promtool"), "test", "rules", Path(__file__).parent / "fixtures/rules.yml")


def test_one_rule_defines_use_and_no_panel_goes_round_the_rules():
    assert RULES.read_text().count("view_engaged") == 1
    assert "ttnn_visualizer_" not in DASHBOARD.read_text()
    assert (set(re.findall(r"usagelog:\w+:\w+", DASHBOARD.read_text()))
            == set(re.findall(r"record: (\S+)", RULES.read_text())))


def test_each_feature_of_the_schema_has_a_rule_that_reads_it_against_the_same_loads():
    features = json.loads((SOURCE / "data/events.json").read_text())["report"]["features"]
    rules = re.findall(r"feature: (\w+)(?:, against: (\w+))?}.*?visualizer_(\w+)_total",
                       RULES.read_text(), re.DOTALL)
    assert rules == [
        (name, chance.get("fields", {"kind": ["all"]})["kind"][0] if chance else "", name)
        for name, chance in features.items()]


def test_panels_have_ids_and_places_of_their_own():
    everything = json.loads(DASHBOARD.read_text())["panels"]
    cells = [(box["x"] + x, box["y"] + y) for box in (panel["gridPos"] for panel in everything)
             for x in range(box["w"]) for y in range(box["h"])]
    assert len(set(cells)) == len(cells) and max(cells)[0] == 23
    assert len({panel["id"] for panel in everything}) == len(everything)


def as_typescript(dashboard):
    """Declarations that compile only if the dashboard and each panel's options fit their types."""
    def declare(kind, value):
        return f"{{ const value: {kind} = {json.dumps(value)}; }}\n"

    text = f'import type {{ Dashboard }} from "{GRAFANA_TYPES}/index";\n{TYPESCRIPT}'
    for kind, name in PANEL_TYPES.items():
        text += (f'import type * as {kind} from '
                 f'"{GRAFANA_TYPES}/raw/composable/{kind}/panelcfg/x/{name}PanelCfg_types.gen";\n')
    text += declare("Json<Dashboard>", dashboard)
    for panel in panels(dashboard):
        text += declare(f"Options<{panel['type']}.Options>", panel["options"])
        if custom := panel["fieldConfig"]["defaults"].get("custom"):
            text += declare(f"Options<{panel['type']}.FieldConfig>", custom)
    return text


def test_the_dashboard_fits_grafanas_schema_and_a_spoiled_one_does_not(stack):
    text = DASHBOARD.read_text()
    versions = {"shipped.ts": text,
                "key.ts": text.replace('"gridPos"', '"gridPosition"'),
                "color.ts": text.replace('"fixed"', '"fixd"'),
                "option.ts": text.replace('"horizontal"', '"sideways"'),
                "custom.ts": text.replace('"bars"', '"columns"')}
    for name, version in versions.items():
        (stack.directory / name).write_text(as_typescript(json.loads(version)))
    result = stack.run(SOURCE / "node_modules/.bin/tsc", "--noEmit", "--strict", "--skipLibCheck",
                       "--lib", "es2022", "--module", "es2022", "--moduleResolution", "bundler",
                       *versions, check=False)
    refused = set(re.findall(r"^(\S+)\(\d+,\d+\): error", result.stdout, re.MULTILINE))
    assert refused == set(versions) - {"shipped.ts"}, result.stdout


class Prometheus(Server):
    """It scrapes nothing: weeks of samples are put into its storage by promtool."""

    def __init__(self, stack):
        super().__init__(stack.directory / "prometheus.output")
        self.stack = stack
        self.address = f"127.0.0.1:{reserve_port()}"
        stack.defer(self.stop)

    def backfill(self, *arguments):
        """Has promtool add samples to the storage, and restarts Prometheus so that it sees them."""
        self.stack.run(program("promtool"), "tsdb", "create-blocks-from",
                       "--max-block-duration=2000h", *arguments)
        self.stop()
        (self.stack.directory / "prometheus.yml").write_text("")
        self.launch([program("prometheus"), "--config.file=prometheus.yml",
                     "--storage.tsdb.path=data", "--storage.tsdb.retention.time=100y",
                     f"--web.listen-address={self.address}"],
                    cwd=self.stack.directory, env=self.stack.environment())
        self.wait_for_output("Server is ready")

    def load(self, scrapes):
        """Stores `scrapes`, which are pairs of a Unix time and the text that was scraped then."""
        rows = (sample.rpartition(" ") + (time,) for time, text in scrapes
                for sample in samples(text))
        path = self.stack.directory / "scrapes"
        path.write_text("".join(f"{series} {value} {time}\n" for series, _, value, time in rows)
                        + "# EOF\n")
        self.backfill("openmetrics", path, "data")

    def evaluate_rules_up_to(self, time):
        self.backfill("rules", f"--url=http://{self.address}", f"--start={time - 4 * MINUTE}",
                      f"--end={time}", "--output-dir=data", RULES)

    def answer(self, target):
        """The values of each series of a panel's query, by legend, as Grafana would ask."""
        query = re.sub(r"\$[a-z_]+", lambda name: VARIABLES[name[0]], target["expr"])
        path, times = (("query", {"time": MONDAY}) if target["instant"] else
                       ("query_range", {"start": MONDAY - 12 * WEEK, "end": MONDAY, "step": DAY}))
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"http://{self.address}/api/v1/{path}?"
                         + urllib.parse.urlencode({"query": query, **times})) as response:
            result = json.load(response)["data"]["result"]
        return {re.sub(r"{{(\w+)}}", lambda label: series["metric"][label[1]],
                       target["legendFormat"]):
                [float(value) for _, value in series.get("values") or [series["value"]]]
                for series in result}


def scrapes_of_counts(stack):
    """Yields a scrape of `counts` for each of 17 days. Each day has one new visitor, and all of
    them send the same events."""
    for time in range(MONDAY - 16 * DAY, MONDAY + DAY, DAY):
        ts = datetime.datetime.fromtimestamp(time - DAY // 2, datetime.timezone.utc).strftime(
            "%Y-%m-%dT%H:%M:%SZ")
        stack.write_log(new_id(), "".join([
            line("view_opened", ts=ts, view="graph") * 4,
            line("view_engaged", ts=ts, view="graph") * 3,
            line("view_opened", ts=ts, view="npe") * 4,
            line("view_engaged", ts=ts, view="npe"),
            line("report_loaded", ts=ts, kind="npe", source="demo") * 4,
            line("report_load_failed", ts=ts, kind="npe", reason_class="other"),
            line("report_loaded", ts=ts, kind="mlir", source="demo") * 5,
            line("mlir_split_view_used", ts=ts),
            line("npe_playback_started", ts=ts) * 2,
            line("filter_used", ts=ts, surface="tensors") * 9,
            line("remote_connection_test", ts=ts, result="success"),
            line("mcp_tool_called", ts=ts, tool="errors", outcome="ok")]))
        yield time, stack.usagelog("counts", "--format", "prometheus").stdout


def scrapes_of_the_pool(stack):
    stack.start_pool(USAGE_MAX_LOGS=100)
    for time in range(MONDAY - 2 * MINUTE, MONDAY + MINUTE, MINUTE):
        stack.request()
        yield time, stack.probe("metrics").text


def test_prometheus_answers_every_panel_with_the_right_figures(stack):
    prometheus = Prometheus(stack)
    prometheus.load([*scrapes_of_counts(stack), *scrapes_of_the_pool(stack)])
    for time in (MONDAY - WEEK, MONDAY - DAY, MONDAY):
        prometheus.evaluate_rules_up_to(time)

    shown = {}
    for panel in panels(json.loads(DASHBOARD.read_text())):
        [target] = panel["targets"]
        answer = prometheus.answer(target)
        assert answer and all(map(math.isfinite, sum(answer.values(), []))), panel["title"]
        shown[panel["title"]] = answer

    def latest(title):
        return {legend: values[-1] for legend, values in shown[title].items() if values[-1]}

    for title, value in {"Use": 28, "Change in use": 0, "Opens that led to use": 0.5,
                         "Loads that failed": 0.1, "New visitors": 7, "Sessions": 7}.items():
        assert shown[title] == {title: [pytest.approx(value)]}
    assert shown["Use by calendar week"] == {"Use": [28, 28]}  # and no bar for the Sunday
    assert latest("Use of each view") == latest("Most used views") == {"graph": 21, "npe": 7}
    assert latest("Opens that led to use, by view") == {"graph": 0.75, "npe": 0.25}
    assert latest("New visitors a week") == {"New visitors": 7}
    assert latest("Reports loaded, by kind") == {"npe": 28, "mlir": 35}
    assert latest("Failed loads, by reason") == {"other": 7}
    assert latest("Where reports came from") == {"demo": 63}
    assert latest("MCP tool calls") == {"errors": 7}
    assert latest("Uses for each 100 loads") == {
        "filter_used": 100, "npe_playback_started": 50, "mlir_split_view_used": 20}
    assert latest("Uses of each feature")["remote_connection_test"] == 7
    assert latest("Filters used") == {"tensors": 63}
    assert list(shown["Batches by outcome"]) == ["written"]
