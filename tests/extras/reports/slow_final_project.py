"""A final project: the fitted vectors, the groups, the curve, and the Rashomon range."""

import math
import random

from factor_extras.methods.model_comparison.paired_test import Gain
from factor_extras.reports.sections.personalizing import read_curve
from factor_models import centred, columns, correlation, dot, procrustes, transform
from tests.support import Case, as_csv, column, results
from tests.worlds import as_winners
from toy_world import compare, flip, normals, observe, taste_world


def planted(users=120, items=20):
    """A world with strong tastes, and a file of each kind from it, by the script that reads it."""
    rng = random.Random(1)
    world = taste_world(rng, users, items)
    world = world._replace(U=[[1.5 * u for u in U_i] for U_i in world.U])
    cells, duels = observe(rng, world, 1), compare(rng, world, 30)
    return world, {2: as_csv("user,item,response", cells), 5: as_winners(duels)}


def vectors(found, table):
    return [[row["dim_1"], row["dim_2"]] for row in found["tables"][table]]


def about_zero(rows):
    return columns(map(centred, columns(rows)))


class Vectors(Case):
    def test_planted_vectors_and_features_are_recovered_from_either_kind_of_file(self):
        world, files = planted()
        noise = normals(random.Random(2), 20)
        rows = [(j, V_j[0] - V_j[1], noise[j], "words") for j, V_j in enumerate(world.V)]
        features = self.write(as_csv("item,mixed,noise,remark", rows))
        for n, text in files.items():
            found = results(n, "--data", self.write(text), "--features", features)
            self.assertEqual((found["verdict"]["taste"], found["figures"]["best_k"]), (True, 2))
            for table, truth in ("item_vectors", world.V), ("user_vectors", world.U):
                ours, truth = about_zero(vectors(found, table)), about_zero(truth)
                turned = transform(ours, procrustes(ours, truth))
                for fitted, true in zip(columns(turned), columns(truth)):
                    self.assertGreater(correlation(fitted, true), 0.7)
            self.assertGreater(column(found, "alignment", "r", "feature")["mixed"], 0.9)
            self.assertIn("mixed", found["notices"][-1])
            self.assertNotIn("noise", found["notices"][-1])
            self.assert_says(found, "remark")

    def test_the_vectors_and_biases_are_the_whole_model(self):
        """At the optimum the residuals of an item balance the penalty on its vector."""
        _, files = planted(60, 12)
        found = results(2, "--data", self.write(files[2]), "--k", 2, "--l2", 2.5)
        self.assertEqual(column(found, "models", "l2", "model")["K = 2"], 2.5)
        self.assertNotIn("K = 1", column(found, "models", "l2", "model"))
        U, V = vectors(found, "user_vectors"), vectors(found, "item_vectors")
        a, z = ([row["bias"] for row in found["tables"][f"{x}_vectors"]] for x in ("user", "item"))
        pulls = [[0.0, 0.0] for _ in V]
        for i, j, y in (map(int, line.split(",")) for line in files[2].splitlines()[1:]):
            residual = y - 1 / (1 + math.exp(-a[i] - z[j] - dot(U[i], V[j])))
            pulls[j] = [pull + residual * u for pull, u in zip(pulls[j], U[i])]
        for pull, V_j in zip(pulls, V):
            self.assert_close(pull, [2.5 * v for v in V_j], 0.05)

    def test_no_vectors_are_given_where_no_taste_is_shown(self):
        rng = random.Random(3)
        text = as_csv("user,item,response", observe(rng, taste_world(rng, 60, 12, 0), 1))
        self.assertNotIn("item_vectors", results(2, "--data", self.write(text))["tables"])


class Groups(Case):
    def file(self):
        """Group b accepts more, and loves item 0. Group c has three users."""
        rng = random.Random(7)
        world, groups = taste_world(rng, 163, 10, 0), ["a"] * 100 + ["b"] * 60 + ["c"] * 3
        world = world._replace(z=[-1.5, *world.z[1:]])
        extra = {"b": [4] + [0.8] * 9}
        cells = [
            (i, j, flip(rng, world.logit(i, j) + extra.get(group, [0] * 10)[j]))
            for i, group in enumerate(groups)
            for j in range(10)
        ]
        return cells, groups

    def test_a_second_file_gives_what_a_column_gives_and_finds_what_was_planted(self):
        cells, groups = self.file()
        joined = self.write(as_csv("user,item,response,group", [(*x, groups[x[0]]) for x in cells]))
        second = self.write(as_csv("user,group", enumerate(groups)))
        found = results(2, "--data", self.write(as_csv("user,item,response", cells)), "--groups", second)
        for table, rows in results(2, "--data", joined)["tables"].items():
            if table != "columns":
                self.assertEqual(found["tables"][table], rows)
        a, b, c = found["tables"]["group_profiles"]
        self.assertTrue(a["high"] < 0 < b["low"])
        self.assertEqual((b["users"], b["likes_more"][:4], a["likes_less"][:4]), (60, "0 (+", "0 (-"))
        self.assertEqual((c["users"], c["low"], c["high"]), (3, None, None))
        self.assertEqual(c["rate"], sum(y for i, _, y in cells if groups[i] == "c") / 30)
        self.assertIn("“b”", found["answer"])
        for row in found["tables"]["groups"]:
            if row["group"] == "c":
                self.assertEqual((row["test_loss"] > 0, row["low"], row["high"]), (True, None, None))
            else:
                self.assertTrue(row["low"] < row["test_loss"] < row["high"])


class Curve(Case):
    def test_the_gain_grows_with_the_data_and_ends_at_the_reports(self):
        _, files = planted(60, 20)
        for n, rows_per_user in (2, 16), (5, 24):
            found = results(n, "--data", self.write(files[n]), "--curve", "--k", 2)
            first, *_, last = found["tables"]["curve"]
            self.assertAlmostEqual(last["rows_per_user"], rows_per_user, delta=0.01)
            losses = column(found, "models", "test_loss", "model")
            self.assertAlmostEqual(last["gain"], next(iter(losses.values())) - losses["K = 2"])
            self.assertLess(first["high"], last["low"])

    def test_a_threshold_is_named_only_if_no_smaller_size_shows_a_gain(self):
        yes, no = Gain(0.02, 0.01, 0.03, 1000), Gain(0.01, -0.01, 0.03, 1000)
        for gains, expected in [
            ((yes, yes, yes), "5"),
            ((no, yes, yes), "10"),
            ((yes, no, yes), "20"),
            ((yes, yes, no), r"^\D*$"),
        ]:
            self.assertRegex(read_curve(dict(zip((5, 10, 20), gains))), expected)


class Rashomon(Case):
    def test_script_04_reads_comparisons(self):
        _, files = planted(60, 12)
        found = results(4, "--data", self.write(files[5]))
        best = found["tables"]["models"][0]
        self.assertEqual((best["k"] >= 2, best["percent_above_best"]), (True, 0))
        self.assertEqual(sum(column(found, "items", "test_cells").values()), 2 * 60 * 30)

    def test_comparisons_without_users_have_no_range(self):
        text = as_csv("winner,loser", [(n % 4, (n + 1) % 4) for n in range(40)])
        self.assertIsNone(results(4, "--data", self.write(text))["verdict"]["multiple"])
