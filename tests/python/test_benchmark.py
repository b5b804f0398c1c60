"""The benchmark's own logic, with sides that need no peer installed."""

import json
from dataclasses import replace

import numpy as np
import pytest

from bench import cases, problems, report, turns

PACE = turns.Pace(rounds=2, seconds=0)
LAYER = cases.Layer("small", "other", 2, 4, 6, 2, (5, 6, 7), (3, 1, 2), (1, 2, 1), (1, 1, 3), (1, 0, 2))


def ours(label, **options):
    return turns.Side(label, "ours", {"device": "reference", "algorithm": None} | options)


def test_the_lists_are_well_formed():
    for listed in (cases.read_layers(cases.SECOND_LAYERS), cases.read_copies()):
        assert len({case.name for case in listed}) == len(listed) > 20


def test_copies_are_checked_against_the_baseline():
    copies = [
        cases.Copy("a", "upsample3d", "uint8", (1, 2, 3, 4, 5), (2, 1, 3), 1),
        cases.Copy("b", "tile", "float32", (2, 3), (3, 2), 0),
        cases.Copy("c", "stack", "float16", (2, 3), (4,), -1),
        cases.Copy("d", "unstack", "uint8", (2, 3, 4), (1,), 1),
    ]
    (table,) = turns.compare(
        "copies", [turns.Match(ours("us"), turns.Side("NumPy", "numpy"), 0)], copies, PACE
    )
    assert [(row.error, row.failed, row.ratio > 0) for row in table.rows] == [(0, False, True)] * 4
    assert table.baseline_version == np.__version__


def test_every_operator_runs_and_agrees_with_numpy_where_that_has_it():
    small = [problem for problem in problems.all_problems() if problem.size == "small"]
    reference = turns.Side("reference", "operators.ours", {"device": "reference"})
    peers = (turns.Side("NumPy", "operators.numpy"), reference)
    match = turns.Match(
        turns.Side("host", "operators.ours", {"device": "host"}), peers, lambda p: p.tolerance
    )
    (table,) = turns.compare("operators", [match], small, turns.Pace(rounds=1, seconds=0))
    assert [row.name for row in table.rows if row.failed or not row.ratio] == []
    assert table.baseline == "the faster of NumPy and reference"


def test_memory_is_that_of_one_case_alone():
    large = cases.Copy("large", "tile", "uint8", (1000, 1000), (10, 10), 0)
    small = replace(large, name="small", times=(1, 1))
    match = turns.Match(
        ours("us", device="host"), turns.Side("NumPy", "numpy"), None, measure="memory", work=2
    )
    (table,) = turns.compare("copies", [match], [large, small], turns.Pace(rounds=1, seconds=0))
    first, second = table.rows
    assert first.cost - second.cost > 0.9 * large.output_bytes
    assert first.ratio == pytest.approx(2 * first.baseline_cost / first.cost)
    assert "ours, MB" in table.text()


def test_wrong_and_missing_outputs_fail():
    f32, f16, broken = ours("f32"), ours("f16", dtype="float16"), ours("broken", layout="CHW")
    pairs = [(ours("planar", layout="NCDHW"), f32), (f16, f32), (broken, f32), (f32, broken)]
    tables = turns.compare("f32", [turns.Match(*pair, 2e-5) for pair in pairs], [LAYER], PACE)
    assert [table.failed for table in tables] == [False, True, True, False]
    assert "layout is 'CHW'" in tables[2].text()
    assert "1 of 1 did not run" in tables[3].text()


def test_a_table_is_worst_first_with_its_means(tmp_path):
    rows = [
        report.Row(name, kind, 1, ratio, ratio)
        for name, kind, ratio in [("x", "a", 8), ("y", "a", 2), ("z", "b", 0.5)]
    ]
    table = report.Table("f32", "us", "them", "1.0", report.Target({"a": 3, "b": 1}, floor=0.8), rows)
    lines = table.text().splitlines()
    assert [line.split()[1] for line in lines[2:5]] == ["z", "y", "x"]
    assert [line.strip() for line in lines[-3:]] == [
        "4.00  geometric mean of a  target 3: met",
        "0.50  geometric mean of b  target 1: MISSED",
        "0.50  worst, z  target 0.8: MISSED",
    ]
    report.write_json(tmp_path / "results.json", {}, [table])
    saved = json.loads((tmp_path / "results.json").read_text())
    assert saved["tables"][0]["means"] == pytest.approx({"a": 4, "b": 0.5})
    assert report.read_json(tmp_path / "results.json") == ({}, [table])
