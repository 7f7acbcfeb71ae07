"""`resan-pretrained`, saved models and the stream of training courses."""

import os

import jax
import numpy as np
import polars as pl
import pytest
from simulated import course_of
from support import run

import peerage
from peerage.methods import Context, create
from peerage.methods.neural.pretrained import method, pretraining
from peerage.methods.neural.pretrained.batch import inputs_of, pack
from peerage.simulation import DEMO
from peerage.simulation.stream import draw_course

NAME = "resan-pretrained"


def errors(course, tables=None, name=NAME, **settings):
    """The RMSE of the grades and of the plain mean on work that staff did not grade, and the intervals' coverage."""
    grades = peerage.grade(tables or course.tables, name, settings=settings).grades.filter(source="peers")
    rows = grades.join(course.truth.rename({"grade": "truth"}), on=["assignment", "submission"])
    rmse = (pl.col("grade", "peer_mean") - pl.col("truth")).pow(2).mean().sqrt()
    return rows.select(rmse, pl.col("truth").is_between("low", "high").mean()).row(0)


@pytest.mark.parametrize(
    ("fields", "at_most"),
    [
        ({"staff": 0}, 0.92),
        ({"leniency": 0.2}, 0.65),
        ({"contrast": 0.5, "noise": 0.05}, 0.75),
        ({"zero_graders": 0.15, "noise": 0.1}, 0.7),
        ({"friendship": 0.3}, 0.72),
    ],
    ids=str,
)
def test_one_pass_calibrates_to_a_new_course(fields, at_most):
    ours, plain, covered = errors(peerage.simulate(seed=2, **fields))
    assert ours < at_most * plain
    assert covered > 0.82


def test_a_class_far_larger_than_any_in_training_is_graded_as_well():
    ours, _, covered = errors(peerage.simulate(students=20_000, leniency=0.2))
    assert ours < 0.114  # a posterior that knows how the class was made reaches about 0.110
    assert covered == pytest.approx(0.9, abs=0.03)


def test_hidden_staff_grades_and_other_courses_in_the_batch_change_nothing():
    rng = np.random.default_rng(0)
    first, second, third = (draw_course(rng, 600, 200) for _ in range(3))
    shown = np.arange(len(first.items)) % 5 == 0
    predictions = []
    for courses in ([first, second], [first.showing_staff(shown), third]):
        batch = pack([inputs_of(course) for course in courses], pretraining.SIZES)
        visible = batch.graded * np.pad(shown, (0, len(batch.graded) - len(shown)), constant_values=True)
        predictions.append(method._predict(method._shipped(), batch, visible).mean[: len(shown)])
    np.testing.assert_allclose(*predictions, atol=1e-5)


def test_an_authors_reviewing_and_other_marks_do_not_reach_their_grade():
    simulated = peerage.simulate(students=250, assignments=2, skill_effect=0.9, persistence=1)
    own, reviews = simulated.tables["authors"].row(-1, named=True), simulated.tables["reviews"]
    past = (pl.col("submission") == own["submission"]) & (pl.col("assignment") != own["assignment"])
    spoiled = pl.when(past | (pl.col("grader") == own["student"])).then(1 - pl.col("score")).otherwise("score")
    before, after = (
        create(NAME).fit(course_of(simulated, reviews=rows), Context()).grade
        for rows in (reviews, reviews.with_columns(score=spoiled))
    )
    change = np.abs(after - before)
    assert change.max() > 0.2
    assert change[-1] < min(0.01, 2 * np.quantile(change, 0.9))  # no more than the class's figures move everyone


def test_a_saved_resan_repeats_its_grades_and_carries_to_a_course_without_staff(tmp_path):
    model = tmp_path / "model.npz"
    earlier = peerage.simulate(tmp_path / "course", leniency=0.2)
    assert run("train", tmp_path / "course", "--method", "resan", "--out", model) == 0
    assert errors(earlier, name="resan", model=str(model)) == errors(earlier, name="resan", plain=True)
    ours, plain, _ = errors(peerage.simulate(seed=1, leniency=0.2, staff=0), name="resan", model=str(model))
    assert ours < 0.7 * plain


def test_fine_tuning_learns_a_departments_habits(tmp_path):
    peerage.train(peerage.simulate(scenario=DEMO, seed=1, staff=1).tables, out=tmp_path / "model.npz")
    course = peerage.simulate(scenario=DEMO, seed=2, staff=0)  # with the same lenient peers, and no staff to show it
    assert errors(course, model=str(tmp_path / "model.npz"))[0] < 0.85 * errors(course)[0]


def test_interrupted_pretraining_resumes_to_the_same_weights(tmp_path, monkeypatch):
    def interrupt(activity, done, total):
        if done == 3:
            raise KeyboardInterrupt

    monkeypatch.setattr(pretraining, "_STEPS_PER_CHECKPOINT", 2)
    peerage.pretrain(tmp_path / "whole.npz", steps=4)
    with pytest.raises(KeyboardInterrupt):
        peerage.pretrain(tmp_path / "resumed.npz", steps=4, progress=interrupt)
    with pytest.raises(peerage.PeerageError, match="Repeat those options"):
        peerage.pretrain(tmp_path / "resumed.npz", steps=5)
    seen = []
    peerage.pretrain(tmp_path / "resumed.npz", steps=4, progress=lambda _, done, total: seen.append(done))
    assert seen == [3, 4]
    whole, resumed = (jax.tree.leaves(method._load(tmp_path / name)) for name in ("whole.npz", "resumed.npz"))
    assert all(np.array_equal(*pair) for pair in zip(whole, resumed, strict=True))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["resumed.npz", "whole.npz"]


class Payload:
    def __init__(self, folder):
        self.folder = str(folder)

    def __reduce__(self):
        return os.mkdir, (self.folder,)


def test_a_model_file_runs_no_code_and_a_wrong_one_is_named(tmp_path):
    course = peerage.simulate(students=20).tables
    np.savez(tmp_path / "pickled.npz", header=np.array(Payload(tmp_path / "ran"), object))
    np.savez(tmp_path / "newer.npz", header='{"format": 2}')
    (tmp_path / "cut.npz").write_bytes(method.WEIGHTS.read_bytes()[:5000])
    for name, path, cause in [
        (NAME, tmp_path / "pickled.npz", "cannot be used"),
        (NAME, tmp_path / "newer.npz", "format 2"),
        (NAME, tmp_path / "cut.npz", "not a zip file"),
        (NAME, tmp_path / "absent.npz", "No such file"),
        ("resan", method.WEIGHTS, f"for the method {NAME}"),
    ]:
        with pytest.raises(peerage.PeerageError, match=cause):
            peerage.grade(course, name, settings={"model": str(path)})
    assert not (tmp_path / "ran").exists()


def test_the_shipped_weights_are_small_and_from_the_documented_run():
    from peerage.api.train import SHIPPED_STEPS

    assert method.WEIGHTS.stat().st_size < 3e6
    assert f'"steps": {SHIPPED_STEPS}, "seed": 0' in str(np.load(method.WEIGHTS)["header"])
