"""What the reports conclude on small files with known answers."""

import math
import random
import re

from factor_models import mean
from tests import worlds
from tests.support import CASES, Case, as_csv, column, lesson, results
from toy_world import observe, taste_world


def case(n, name, *flags):
    return results(n, "--data", CASES / f"{name}.csv", *flags)


class Cases(Case):
    def test_a_bias_for_the_first_slot(self):
        found = case(5, "first_slot_bias")
        self.assertEqual(found["tables"]["items"][0]["item"], "base")
        self.assert_close(
            [found["tables"]["items"][0]["score"], found["figures"]["side"]], [0.383, 1.100], 1e-3
        )
        self.assertIs(found["verdict"]["side"], True)

    def test_a_file_that_lists_the_winner_first_has_no_sides(self):
        found = results(
            5, "--data", self.write("model_a,model_b,winner\n" + "x,y,model_a\n" * 30 + "y,x,model_a\n" * 10)
        )
        self.assertAlmostEqual(found["figures"]["leader_gap"], math.log(3))

    def test_ties_hide_no_lead(self):
        found = case(5, "mostly_ties")
        self.assertAlmostEqual(found["tables"]["items"][0]["se"], 0.0265, delta=2e-4)
        self.assertIs(found["verdict"]["leader_clear"], True)

    def test_a_newcomer_neither_leads_nor_blurs(self):
        found = case(5, "newcomer")
        self.assertEqual(
            (list(column(found, "items", "se"))[:2], found["verdict"]["leader_clear"]),
            (["ash", "birch"], True),
        )
        self.assert_close([found["figures"][x] for x in ("leader_gap", "leader_margin")], [0.40, 0.11], 0.005)
        self.assertLess(column(found, "items", "se")["ash"], 0.05)
        found = case(5, "newcomer_one_win")
        self.assertEqual(
            (found["tables"]["items"][0]["item"], found["verdict"]["leader_clear"]), ("ash", True)
        )

    def test_one_ranking_is_no_taste(self):
        for name in "one_ranking", "one_bt_noisy":
            self.assertIs(case(5, name)["verdict"]["taste"], False)

    def test_rankings_broken_into_pairs_cannot_test_taste(self):
        found = case(5, "rankings_as_pairs")
        self.assertIsNone(found["verdict"]["taste"])
        self.assert_says(found, "--columns prompt=")

    def test_groups_with_their_own_means(self):
        z = column(case(1, "linked_booklets", "--model", "mml"), "items", "appeal")
        apart = mean(z[f"q{j}"] for j in range(1, 7)) - mean(z[f"q{j}"] for j in range(10, 16))
        self.assertAlmostEqual(abs(apart), 2.76, delta=0.1)
        self.assertAlmostEqual(
            case(1, "linked_booklets", "--model", "2pl")["figures"]["ratio_p"], 0.45, delta=0.03
        )

    def test_no_share_is_over_100_percent(self):
        shares = re.findall(r"([\d.]+)%", case(4, "three_users")["notices"][-1])
        self.assertLessEqual(max(map(float, shares)), 100)


class Worlds(Case):
    def test_a_reversed_minority_is_named(self):
        rng = random.Random(0)
        cells = [
            (f"u{i}", j, 1 - y if i < 2 else y) for i, j, y in observe(rng, taste_world(rng, 30, 80, 0), 1)
        ]
        self.assert_says(results(2, "--data", self.write(as_csv("user,item,response", cells))), "u0, u1")

    def test_reversed_items_are_taste_and_not_discrimination(self):
        rng = random.Random(0)
        world = taste_world(rng, 100, 20, 1)._replace(V=[[2.0 if j % 3 else -2.0] for j in range(20)])
        verdict = results(2, "--data", self.write(worlds.responses(rng, world, 1).text))["verdict"]
        self.assertEqual((verdict["discrimination"], verdict["main"]), (None, "taste"))

    def test_conditional_ml_holds_on_many_items_matched_to_levels(self):
        world = worlds.matched(random.Random(0))
        rows, truth = (
            results(1, "--data", self.write(world.text))["tables"]["items"],
            world.truth["items", "appeal"],
        )
        self.assertGreater(len(rows), 500)
        slope = lesson(1).stretch([row["appeal"] for row in rows], [truth[row["item"]] for row in rows])
        self.assertAlmostEqual(slope, 1, delta=0.15)

    def test_rasch_is_among_the_good_models(self):
        rng = random.Random(0)
        found = results(4, "--data", self.write(worlds.responses(rng, taste_world(rng, 80, 12, 0), 1).text))
        self.assertLess(
            min(row["percent_above_best"] for row in found["tables"]["models"] if row["k"] == 0), 1
        )
