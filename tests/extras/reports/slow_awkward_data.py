"""--data: the verdicts, and the kinds of data that break such tools."""

import random
from unittest import mock

import factor_models
from tests.support import ROOT, Case, as_csv, column, results, run
from toy_world import cell_width, flip, observe, taste_world

HEAD = "user,item,response"
TAGS = "item,feature\n" + "".join(f"g{j},f{n}\n" for j in range(1, 16) for n in range(4) if j >> n & 1)


def votes(seed=0, users=50, items=10, k=1, name="q"):
    rng = random.Random(seed)
    return [
        (f"{name}u{i}", f"{name}{j}", y) for i, j, y in observe(rng, taste_world(rng, users, items, k), 1)
    ]


class Verdicts(Case):
    def test_recommendations_are_unseen_and_linked(self):
        rows = [x for x in votes() if x[:2] not in (("qu0", "q3"), ("qu0", "q4"))] + votes(name="r")
        found = results(2, "--data", self.write(as_csv(HEAD, rows)), "--user", "qu0")
        self.assertEqual(set(column(found, "recommendations", "probability")), {"q3", "q4"})
        self.assert_refused(2, ["--data", self.write(as_csv(HEAD, rows)), "--user", "nobody"], "nobody")

    def test_positions_give_the_comparison_of_curves(self):
        rng = random.Random(0)
        peaks = {f"u{i}": rng.uniform(100, 200) for i in range(40)}
        cells = [(name, x, 2 - ((x - u) / 20) ** 2) for name, u in peaks.items() for x in range(100, 201, 3)]
        rows = [(name, f"q{x}", flip(rng, logit), x) for name, x, logit in cells]
        found = results(3, "--data", self.write(as_csv(HEAD + ",position", rows)))
        self.assert_close(column(found, "users", "ideal_point", "user"), peaks, 20)
        self.assertIs(found["verdict"]["single_peaks"], True)

    def test_forced_choices_report_only_what_they_identify(self):
        rng = random.Random(0)
        rows = [[f"g{j}" for j in rng.sample(range(1, 16), 3)] for _ in range(100)]
        found = results(
            7, "--data", self.write(as_csv("target,chosen,other", rows)), "--features", self.write(TAGS)
        )
        self.assertEqual(
            {"theta", "alpha", "beta", "theta_plus_alpha"} & set(found["figures"]),
            {"beta", "theta_plus_alpha"},
        )
        self.assertIsNone(found["verdict"]["asymmetric"])

    def test_no_verdict_without_the_data_for_one(self):
        once = as_csv("user,winner,loser", [(i, *("AB", "BA")[i % 2]) for i in range(200)])
        self.assertIsNone(results(5, "--data", self.write(once))["verdict"]["taste"])
        few = as_csv("a,b,same", [(f"g{j}", f"g{j + 1}", j % 3 % 2) for j in range(1, 15)])
        found = results(7, "--data", self.write(few), "--features", self.write(TAGS))
        self.assertEqual({row["se"] for row in found["tables"]["parameters"]}, {None})

    def test_asymmetry_is_found_where_it_was_planted(self):
        found = results(7, "--data", ROOT / "data" / "sim.csv", "--features", ROOT / "data" / "sim_tags.csv")
        self.assertLess(found["figures"]["asymmetry_p"], 1e-6)

    def test_equal_totals_identify_nothing(self):
        rng, pairs = random.Random(0), (3, 5, 6, 9, 10, 12)
        rows = [(f"g{a}", f"g{b}", rng.randint(1, 5) + 4 * bool(a & b), 10) for a in pairs for b in pairs]
        flags = "--features", self.write(TAGS), "--equal-weights"
        found = results(7, "--data", self.write(as_csv("a,b,same,total", rows)), *flags)
        self.assertIsNone(found["figures"]["alpha"])
        self.assertIsNone(found["verdict"]["alpha_differs"])


class HardData(Case):
    def report(self, n, rows, *flags, head=HEAD):
        return results(n, "--data", self.write(as_csv(head, rows)), *flags)

    def test_all_zeros_or_all_ones(self):
        rows = votes() + [("keen", f"q{j}", 1) for j in range(10)] + [(f"qu{i}", "dud", 0) for i in range(9)]
        for n in 2, 3, 4, 6, 1:
            found = self.report(n, rows)
            self.assert_says(found, "keen", "dud")
        self.assertIsNone(column(found, "users", "appetite", "user")["keen"])
        self.assertIsNone(column(found, "items", "appeal").get("dud"))

    def test_unbeaten_and_winless_items(self):
        found = self.report(5, ["AB", "BC", "CB", "CD"], head="winner,loser")
        self.assert_says(found, ": A", ": D", "λ")
        self.assertEqual(list(column(found, "items", "score"))[::3], ["A", "D"])
        self.assert_says(self.report(5, ["AB", "BA", "CD", "DC", "AC"], head="winner,loser"), "A, B", "λ")

    def test_sets_that_nothing_links(self):
        for n in 1, 2, 3, 4, 6:
            found = self.report(n, votes() + votes(items=5, name="r"))
            self.assertEqual(list(column(found, "sets", "size", "set").values()), [10, 5])
            for table in {"items", "rankings", "notes"} & set(found["tables"]):
                self.assertEqual({row["item"][0] for row in found["tables"][table]}, {"q"})
        found = self.report(5, ["AB", "AB", "BA", "CD", "CD", "CD", "DC"], head="winner,loser")
        self.assertEqual(list(column(found, "items", "set").items()), [*zip("ABCD", (1, 1, 2, 2))])

    def test_too_little_data(self):
        for n in 1, 2, 3, 4, 6:
            self.assert_refused(n, ["--data", self.write(as_csv(HEAD, votes(users=1)))], " 1 and 10")
            self.assert_refused(n, ["--data", self.write(as_csv(HEAD, votes(items=1)))], " 50 and 1")
            self.assert_refused(n, ["--data", self.write(HEAD)], "no data")
        for n in 2, 4:
            self.assert_says(self.report(n, votes(items=3)), "K ", " 2")
        self.assert_refused(
            1, ["--data", self.write(as_csv(HEAD, votes(items=3))), "--model", "3pl"], "4 or more"
        )

    def test_a_user_with_thousands_of_answers(self):
        rows = votes(users=40, k=0) + [(f"qu{i}", f"x{j}", (i + j) % 2) for i in (0, 1) for j in range(1100)]
        found = self.report(1, rows, "--model", "mml")
        self.assertLess(found["figures"]["marginal_loglik"], -745)  # where e^x underflows
        appetites = column(found, "users", "appetite", "user")
        self.assert_close([appetites["qu0"], appetites["qu1"]], [0, 0], 0.1)

    def test_strangers_in_the_test_split_are_counted(self):
        self.assert_says(self.report(2, votes() + [(f"once{i}", "q1", i % 2) for i in range(40)]), "training")

    def test_no_convergence_is_said(self):
        with mock.patch.object(factor_models, "MAX_SWEEPS", 1):
            for n in 1, 2, 3, 4, 6:
                self.assert_says(self.report(n, votes()), "converge")

    def test_featureless_items_and_self_comparisons(self):
        features = "--features", self.write(TAGS)
        self.assert_refused(
            7, ["--data", self.write("a,b,same\ng1,g2,1\ng1,hat,0\n"), *features], "line 3", "hat"
        )
        choices = "target,chosen,other\n" + "g1,g2,g3\ng3,g7,g4\n" * 6 + "g1,g2,g2\n"
        self.assert_says(results(7, "--data", self.write(choices), *features), "itself", "1")

    def test_odd_names_stay_off_the_terminal_and_within_the_page(self):
        rows = [("\x1b[31m" + u, "名" * 60 + j, y, "\a" + "g" * 90 + u[-1]) for u, j, y in votes(users=30)]
        for n in 1, 2, 3, 4, 6:
            for lang in "en", "zh":
                status, text, _ = run(n, "--data", self.write(as_csv(HEAD + ",group", rows)), "--lang", lang)
                self.assertEqual((status, text.replace("\n", "").isprintable()), (0, True))
                self.assertLessEqual(max(map(cell_width, text.splitlines())), 80)
