"""Script 05 on pairs of texts, and script 03 in two dimensions."""

import json
import math
import random

from factor_extras.methods.regression.reward_model import fit_weights
from factor_models import log_loss
from real_world import report
from tests.support import CASES, Case, column, results, run, slopes
from tests.text_worlds import FORMS, a_text, in_a_plane, opposed, peaked, text_pairs, usual
from toy_world import flip, normals


def weights(result, key="weight", table="weights"):
    return {row["feature"]: row[key] for row in result.tables[table]}


class Planted(Case):
    def test_the_fit_is_flat_at_its_answer(self):
        rng = random.Random(0)
        authors, xs = [n % 4 for n in range(20)], [normals(rng, 60), normals(rng, 60)]
        duels = [(0, *rng.sample(range(20), 2), rng.choice([0, 0.5, 1])) for _ in range(60)]

        def objective(x):
            logits = (
                x[authors[j]] - x[authors[k]] + x[4] * a + x[5] * b for (_, j, k, _), a, b in zip(duels, *xs)
            )
            return sum(map(log_loss, logits, [duel[-1] for duel in duels])) + 0.15 * sum(v * v for v in x)

        fit = fit_weights(duels, dict(zip("ab", xs)), authors, 0.3)
        self.assert_close(slopes(objective, fit.x), [0] * 6, 1e-5)

    def test_weights(self):
        result = report(
            5, text_pairs(random.Random(0), usual, users=1, m=2000), measures="length,lists,bold,code"
        )
        self.assert_close(weights(result), {"length": 0.8, "lists": 0.9, "bold": 0, "code": -0.7}, 0.2)
        self.assertEqual(
            [x in result.answer for x in ("longer", "list", "code", "bold")], [True] * 3 + [False]
        )
        self.assertGreater(result.figures["reward_accuracy"], result.figures["longer_accuracy"])
        self.assertEqual((result.verdict["taste"], result.verdict["best_length"]), (None, None))

    def test_a_best_length_and_two_camps_in_every_form(self):
        def reward(i, x):
            return peaked(i, x) + (1 if i % 2 else -1) * x["code"]

        rows = text_pairs(random.Random(0), reward, users=10, m=80)
        for name, form in FORMS.items():
            with self.subTest(name):
                result = report(5, [form(n, row) for n, row in enumerate(rows)])
                self.assertAlmostEqual(math.log(result.figures["best_length"] / 300), 0, delta=0.2)
                self.assertIs(result.verdict["taste"], True)
                self.assertEqual(list(weights(result, "median", "differences")), ["code"])
                camps = {row["user"]: row["code"] > 0 for row in result.tables["user_vectors"]}
                self.assertEqual(camps, {f"r{i}": bool(i % 2) for i in range(10)})

    def test_the_personal_accuracy_is_that_of_the_weights_that_are_printed(self):
        def reward(i, x):  # the taste for lists helps to predict, but too little to be named
            return (1 if i % 2 else -1) * x["length"] + (0.3 if i % 4 < 2 else -0.3) * x["lists"]

        rows = text_pairs(random.Random(0), reward, users=12, m=80)
        result = report(5, rows)
        self.assertEqual((result.tables["gains"][0]["model"], result.figures["best_k"]), ("K = 2", 1))
        self.assertEqual(result.figures["factor_accuracy"], report(5, rows, k=1).figures["factor_accuracy"])

    def test_five_raters_like_long_and_five_short_and_no_text_is_printed(self):
        path = CASES / "text_pairs.jsonl"
        found = results(5, "--data", path, "--curve")
        self.assertEqual((found["verdict"]["taste"], found["verdict"]["main"]), (True, "taste"))
        self.assertEqual(sum(x > 0 for x in column(found, "user_vectors", "length", "user").values()), 5)
        self.assertNotIn("lamp", json.dumps(found) + run(5, "--data", path)[1])
        self.assert_refused(4, ["--data", path], "Script 05")
        self.assert_refused(5, ["--data", path, "--measures", "colour"], "length_squared")

    def test_a_group_is_told_by_its_features(self):
        rows = [
            x | {"group": int(x["annotator"][1:]) % 10 < 7}
            for x in text_pairs(random.Random(0), opposed, 40, 30)
        ]
        short, long = report(5, rows).tables["group_profiles"]
        self.assertEqual((short["likes_less"][:6], long["likes_more"][:6]), ("length", "length"))

    def test_a_wordy_model_loses_its_lead_once_length_is_held_equal(self):
        rng, rows, lengths, merits = (
            random.Random(0),
            [],
            {"wordy": 900, "good": 200, "poor": 200},
            [0, 0.7, -0.7],
        )
        for n in range(1500):
            pair = rng.sample(range(3), 2)
            (a, x), (b, other) = (a_text(rng, list(lengths.values())[m]) for m in pair)
            won = flip(rng, merits[pair[0]] - merits[pair[1]] + 1.2 * (x["length"] - other["length"]))
            names = dict(zip(("model_a", "model_b"), (list(lengths)[m] for m in pair)))
            rows.append({**names, "response_a": a, "response_b": b, "winner": "ba"[won], "prompt": n})
        items = report(5, rows).tables["items"]
        self.assertEqual(items[0]["item"], "wordy")
        self.assert_close({x["item"]: x["score_adjusted"] for x in items}, dict(zip(lengths, merits)), 0.25)
        alone = report(5, rows, columns={"response_a": None}).tables["items"]
        self.assert_close([x["score"] for x in items], [x["score"] for x in alone], 1e-6)
        self.assertNotIn("score_adjusted", alone[0])


class Plane(Case):
    def test_a_line_gets_a_second_point_only_if_asked_and_then_no_error(self):
        path = self.write(in_a_plane(random.Random(0), 0, items=30).text)
        line, plane = report(3, path), report(3, path, k=2)
        self.assertEqual([x.verdict["second_dimension"] for x in (line, plane)], [False, False])
        self.assertNotIn("ideal_point_2", line.tables["users"][0])
        self.assertEqual({row["se_2"] for row in plane.tables["users"]}, {None})
        self.assertIn("§4.3", str(line))
