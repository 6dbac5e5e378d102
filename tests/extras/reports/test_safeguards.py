"""Each check that keeps a verdict or a figure honest, on a world where leaving it out would show."""

import random

from real_world import read_comparisons, report
from tests import designs
from tests.support import Case, as_csv
from tests.text_worlds import text_pairs
from toy_world import normals


class Safeguards(Case):
    def on(self, script, world):
        return report(script, self.write(world.text))

    def test_yes_is_the_first_items_win(self):
        path = self.write(as_csv("model_a,model_b,winner", [("oak", "elm", 1)] * 3 + [("oak", "elm", 2)]))
        data = read_comparisons(path, yes="1", no="2")
        self.assertEqual(sum(y for _, j, _, y in data.duels if data.items[j] == "oak"), 3)

    def test_a_plateau_has_no_best_length(self):
        rows = text_pairs(random.Random(0), lambda i, x: 3 * min(x["length"], 5.5), users=1, m=2000)
        result = report(5, rows, measures="length,length_squared")
        length, squared = result.tables["weights"]
        peak = -length["weight"] / squared["weight"] / 2
        self.assertTrue(squared["high"] < 0 and peak < 7.5)  # a parabola alone would name one
        self.assertIs(result.verdict["best_length"], False)

    def test_accuracy_is_of_rows_that_the_weights_have_not_seen(self):
        rng, columns = random.Random(0), [f"x{n}_{side}" for n in range(20) for side in "ab"]
        rows = text_pairs(rng, lambda i, x: 0, users=1, m=60)
        rows = [row | dict(zip(columns, normals(rng, 40))) for row in rows]
        result = report(5, rows, columns={"numbers": [f"x{n}_a+x{n}_b" for n in range(20)]})
        self.assertLess(result.figures["reward_accuracy"], 0.68)  # on its own rows, noise is fitted to 85%

    def test_taste_is_found_beside_careless_users(self):
        result = self.on(2, designs.tastes_and_care(random.Random(0)))
        self.assertEqual((result.verdict["taste"], result.verdict["reliability"]), (True, True))

    def test_readiness_to_tie_is_not_reliability(self):
        verdict = self.on(5, designs.ready_to_tie(random.Random(0))).verdict
        self.assertEqual((verdict["reliability"], verdict["main"]), (None, "ties"))

    def test_sharp_notes_make_no_camps(self):
        self.assertIs(self.on(6, designs.sharp_notes(random.Random(0))).verdict["camps"], False)

    def test_saying_yes_to_everything_is_no_stance(self):
        world = designs.yea_saying(random.Random(0))
        self.assertTrue(world.check({"tables": self.on(3, world).tables})["placed"])
