import json
import re
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bikeforge.baselines import run_baseline
from bikeforge.baselines.llm import Endpoint, endpoint, llm
from bikeforge.baselines.llm.endpoint import Reply
from bikeforge.baselines.llm.method import NO_BIKE
from bikeforge.baselines.llm.prompts import Prompts
from bikeforge.baselines.llm.replies import designs_in
from bikeforge.schemas.design_files import design_matrix
from bikeforge.schemas.errors import BikeforgeError
from bikeforge.schemas.parameters import NAMES
from bikeforge.scoring import Benchmark, Conditions
from bikeforge.scoring.corrected.criteria import CRITERION_NAMES

KEY, AMPLE_S = "key-made-up-for-this-test", 3600


def variations(road_bike, count):
    """Safe bikes, told apart by their stack."""
    sturdy = {name: 4.0 for name in road_bike if name.startswith("Wall")}
    sturdy |= {"dtd": 40.0, "ttd": 34.0, "csd": 28.0, "ssd": 18.0, "BB textfield": 45.0}
    return pd.DataFrame([road_bike | sturdy | {"Stack": 570.0 + n} for n in range(count)])


def numbered(table):
    return table.set_axis(pd.Index(table.index + 1, name="design"))


def as_json(table, **options):
    return json.dumps(table.to_dict("records"), **options)


def as_markdown(table):
    header, *rows = (f"| {line} |" for line in table.to_csv(sep="|").splitlines())
    return "\n".join([header, "|---" * 71 + "|", *rows])


def with_units(table):
    stack, angle = (table["Stack"] / 10).astype(str) + " cm", "72.5°"
    changed = {"Stack": stack, "Head angle": angle, "Fork type": "0 (rigid)", "MATERIAL": "steel"}
    return table.assign(**changed, **{"Saddle height": 0.73, "Display RACK": "No"}).rename(
        columns={"Saddle height": "saddle_height (m)"}
    )


FORMS = {
    "fenced": lambda t: f"Sure, here: 3 bikes!\n```csv\n{numbered(t).to_csv()}```\nEnjoy, ride on.",
    "no header": lambda t: t.to_csv(index=False, header=False),
    "numbers only": lambda t: numbered(t).to_csv(header=False),
    "counted from zero": lambda t: t.to_csv(),
    "a list": lambda t: re.sub(r"(?m)^(\d),", r"\1. ", numbered(t).to_csv(header=False)),
    "shuffled": lambda t: numbered(t).iloc[::-1, ::-1].to_csv(),
    "capitals and tabs": lambda t: numbered(t).to_csv(sep="\t").upper(),
    "semicolons": lambda t: numbered(t).to_csv(sep=";", decimal=",", lineterminator="\r\n"),
    "markdown": lambda t: as_markdown(numbered(t)),
    "csv units": lambda t: with_units(t).to_csv(index=False),
    "json units": lambda t: as_json(with_units(t), ensure_ascii=False),
    "escaped json": lambda t: as_json(with_units(t)),
    "wrapped json": lambda t: f'```json\n{{"designs": {as_json(t, indent=2)}}}\n```',
    "python": lambda t: repr(t.to_dict("records")).replace("}", ",}"),
    "nested": lambda t: json.dumps(
        [{"design": n + 1, "parameters": t.to_dict("records")[n]} for n in (2, 0, 1)]
    ),
    "arrays": lambda t: json.dumps(t.to_numpy().tolist(), indent=1),
    "thinking": lambda t: f"<think>{as_json(t[::-1])}</think>{t.to_csv(index=False)}",
    "a draft first": lambda t: f"{numbered(t.assign(ttd=1)).to_csv()}Or:\n{numbered(t).to_csv()}",
    "too many": lambda t: pd.concat([t, t[::-1]]).to_csv(index=False),
}


@pytest.mark.parametrize("form", FORMS)
def test_untidy_replies_are_read(form, road_bike):
    table = variations(road_bike, 3)
    assert np.allclose(designs_in(Reply(FORMS[form](table)), 3), design_matrix(table))


@pytest.mark.parametrize("label", [True, False])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("571.0", "tall"),
        ("571.0", ""),
        ("571.0,", ""),
        ("571.0", "571.0,1"),
        ("571.0", "nan"),
        ("571.0", "1e999"),
        ("571.0", "571 kg"),
        ("571.0", "560-580"),
        ("STEEL", "WOOD"),
        (",9,1,", ",9.5,1,"),
    ],
)
def test_a_bad_row_is_unusable_and_moves_no_other(old, new, label, road_bike):
    table = variations(road_bike, 3)
    lines = numbered(table).to_csv(index=label).splitlines()
    lines[2] = lines[2].replace(old, new)
    first, second, third = designs_in(Reply("\n".join(lines)), 3)
    assert second is None and np.array_equal([first, third], design_matrix(table)[[0, 2]])


@pytest.mark.parametrize("form", ["shuffled", "wrapped json", "arrays", "markdown"])
def test_a_cut_off_reply_never_gives_a_wrong_design(form, road_bike):
    table = variations(road_bike, 3)
    text, expected, counts = FORMS[form](table), design_matrix(table), []
    for end in [*range(0, len(text), len(text) // 30), *range(len(text) - 9, len(text))]:
        designs = enumerate(designs_in(Reply(text[:end], cut_off=True), 3))
        found = {row: design for row, design in designs if design is not None}
        assert all(np.array_equal(design, expected[row]) for row, design in found.items())
        counts.append(len(found))
    assert {0, 1, 2} <= set(counts)


@given(st.lists(st.sampled_from([*'{}[]()",:|;\n\r\0 a²', "1," * 12, *NAMES[:3]])))
def test_noise_is_unusable(pieces):
    assert designs_in(Reply("".join(pieces)), 2) == [None, None]


def test_prompts_cover_the_schema_and_each_brief(make_task):
    riders_mm = [[400, 520, 640, 530, 300, 340 + row] for row in range(12)]
    conditions = Conditions(riders_mm, "mtb", prompt="a red one")
    prompts = Prompts(make_task(count=12, conditions=conditions))
    manual, request = (message["content"] for message in prompts.messages(range(10, 12)))
    assert all(f"\n- {name}" in manual for name in (*NAMES, *CRITERION_NAMES))
    assert "- RIM_STYLE rear (one of DISC, SPOKED, TRISPOKE)" in manual
    assert re.findall(r"(\d)\. .* width (\d+) mm. For mountain biking. Look: a red", request) == [
        ("1", "350"),
        ("2", "351"),
    ]
    examples = request.partition("Their criteria")[0]
    assert all(design is not None for design in designs_in(Reply(examples), 10))


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.heard.append((self.path, self.headers["Authorization"], body))
        answer = self.server.script.pop(0) if self.server.script else self.server.usual
        answer = answer() if callable(answer) else answer
        completion = json.dumps({"choices": [{"message": {"content": answer}}]})
        status, text = answer if isinstance(answer, tuple) else (200, completion)
        if status:
            self.send_response(status)
            self.send_header("Content-Length", len(text))
            self.end_headers()
            self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server(road_bike, monkeypatch):
    """Gives the answers in its `script`, and after them ten good designs each time."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.heard, server.script = [], []
        server.usual = numbered(variations(road_bike, 10)).to_csv()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setattr(endpoint, "FIRST_WAIT_S", 0.001)
        monkeypatch.setenv("BIKEFORGE_LLM_URL", f"http://127.0.0.1:{server.server_port}/v1/")
        monkeypatch.setenv("BIKEFORGE_LLM_MODEL", "stand-in")
        monkeypatch.setenv("BIKEFORGE_LLM_KEY", KEY)
        monkeypatch.setenv("BIKEFORGE_LLM_PARALLEL", "1")
        yield server
        server.shutdown()


def test_unusable_rows_lower_validity(server, sources, tmp_path, caplog):
    benchmark, file = Benchmark(sources), tmp_path / "llm.csv"
    server.script = [server.usual, server.usual.replace("STEEL", "WOOD", 3), f"No, {KEY}.", None]
    run_baseline("llm", designs=40, budget=AMPLE_S, to=file, benchmark=benchmark)
    scores = benchmark.score(file)
    valid = ~scores.rows.violations.any(1)
    assert valid.tolist() == [True] * 10 + [False] * 3 + [True] * 7 + [False] * 20
    assert scores.validity == 17 / 40 >= scores.buildable
    assert "23 of 40 rows were unusable" in caplog.text
    assert {(path, key, body["model"]) for path, key, body in server.heard} == {
        ("/v1/chat/completions", f"Bearer {KEY}", "stand-in")
    }
    kept = list(tmp_path.rglob("*.json"))
    assert len(kept) == 4 and not any(KEY in path.read_text() for path in kept)


def test_passing_faults_are_tried_again(server, make_task):
    server.script = [(429, "wait"), (503, ""), (None, "hangs up"), (200, "<html>"), (200, "{}")]
    designs = llm(make_task(count=2, budget_s=AMPLE_S))
    assert (designs[:, 2].tolist(), len(server.heard)) == ([570, 571], 6)


@pytest.mark.parametrize(("status", "tries"), [(401, 1), (307, 1), (500, endpoint.TRIES)])
def test_a_lasting_fault_stops_the_run_and_hides_the_key(status, tries, server, make_task, caplog):
    caplog.set_level("DEBUG")
    server.usual = (status, f"Bad key: {KEY}")
    with pytest.raises(BikeforgeError, match=rf"HTTP {status}: 'Bad key: \[key\]'"):
        llm(make_task(count=50, budget_s=AMPLE_S))
    assert len(server.heard) == tries and KEY not in caplog.text


def test_only_the_same_settings_resume(server, make_task, monkeypatch):
    task = make_task(count=25, budget_s=AMPLE_S)
    server.script = [server.usual, (402, "no credit")]
    with pytest.raises(BikeforgeError, match="402"):
        llm(task)

    def requests(task):
        server.heard.clear()
        assert llm(task)[:, 2].tolist() == [570 + row % 10 for row in range(25)]
        return len(server.heard)

    assert [requests(task), requests(task)] == [2, 0]
    min(task.workspace.rglob("reply-*")).write_text('{"text": "cut sh')
    assert requests(task) == 1
    assert requests(replace(task, seed=1)) == 3
    monkeypatch.setenv("BIKEFORGE_LLM_MODEL", "another")
    assert requests(task) == 3


def test_replies_are_limited_and_one_that_was_cut_off_is_asked_for_again(
    server, make_task, monkeypatch, caplog
):
    task, text = make_task(count=10, budget_s=AMPLE_S), server.usual
    choice = {"message": {"content": text[: text.index("573.0")]}, "finish_reason": "length"}
    server.script = [(200, json.dumps({"choices": [choice]}))]
    assert llm(task)[:, 2].tolist() == [570, 571, 572] + [-1] * 7
    assert not any(task.workspace.iterdir()) and "Raise BIKEFORGE_LLM_MAX_TOKENS" in caplog.text
    monkeypatch.setenv("BIKEFORGE_LLM_MAX_TOKENS", "30000")
    assert llm(task)[:, 2].tolist() == list(range(570, 580))
    assert [body["max_completion_tokens"] for *_, body in server.heard] == [16_000, 30_000]
    monkeypatch.setenv("BIKEFORGE_LLM_MAX_TOKENS", "lots")
    with pytest.raises(BikeforgeError, match="MAX_TOKENS must be a whole number"):
        llm(task)


def test_a_hanging_server_cannot_overrun_the_budget(server, make_task, caplog):
    task, released = make_task(count=30, budget_s=AMPLE_S), threading.Event()
    llm(replace(task, count=10, conditions=task.conditions[:10]))
    server.usual = lambda: released.wait() and (None, "")
    try:
        designs = llm(replace(task, budget_s=0.2))
        with pytest.raises(BikeforgeError, match="budget ran out before"):
            llm(replace(task, budget_s=0.2, seed=1))
    finally:
        released.set()
    assert (designs == NO_BIKE).all(1).tolist() == [False] * 10 + [True] * 20
    assert "20 of 30 designs unanswered" in caplog.text


@pytest.mark.parametrize(
    "url", ["", "127.0.0.1:1/v1", "http://me:hunter2@127.0.0.1/v1", "http://127.0.0.1/?k=hunter2"]
)
def test_a_bad_url_is_refused_and_not_quoted(url):
    with pytest.raises(BikeforgeError, match="URL must be") as refusal:
        Endpoint(url, "any")
    assert "hunter2" not in str(refusal.value)
