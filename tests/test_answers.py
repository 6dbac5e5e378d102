"""What the reports conclude: on small files with known answers, and on one world of each hard kind."""

import math
import random
import re
from concurrent.futures import ProcessPoolExecutor
from itertools import product

import factor_extras.methods.item_fit as item_fit
import factor_extras.methods.item_response as irt
import factor_extras.methods.ladder as fl
import factor_extras.methods.numerics as fs
import factor_extras.methods.rivals as factor_rivals
import factor_extras.methods.similarity as sim
import factor_models as fm
from factor_extras.methods.evidence import make_folds, stakes
from factor_extras.methods.leaderboard import Fit, rank_items
from factor_extras.methods.numerics import shifted
from real_world import read_comparisons
from tests import calibration, worlds
from tests.support import CASES, ROOT, Case, as_csv, column, lesson, results, slopes
from toy_world import compare, flip, normals, observe, taste_world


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

    def test_the_leads_margin_is_that_of_the_dense_inverse(self):
        rng = random.Random(0)
        boards = [compare(rng, taste_world(rng, 40, items), 20) for items in range(3, 23)]
        for duels in [read_comparisons(ROOT / "data" / "cems.csv").duels, *boards]:
            items, users = max(max(duel[1:3]) for duel in duels) + 1, [duel[0] for duel in duels]
            board, fit = rank_items(duels, items, [], sided=False), Fit(duels, items, sided=False)
            first, second = (fit.covariance()[j] for j in board.order[:2])
            variance = fit.sandwich(shifted(first, second, -1), users)
            self.assertAlmostEqual(board.lead.margin, board.reach * math.sqrt(variance), delta=1e-6)

    def test_ties_hide_no_lead(self):
        found = case(5, "mostly_ties")
        self.assertAlmostEqual(found["tables"]["items"][0]["se"], 0.0265, delta=2e-4)
        self.assertIs(found["verdict"]["leader_clear"], True)

    def test_a_newcomer_neither_leads_nor_blurs(self):
        found = case(5, "newcomer")
        self.assert_says(found, "ash leads birch by 0.40 +/- 0.11")
        self.assertLess(column(found, "items", "se")["ash"], 0.05)
        self.assert_says(case(5, "newcomer_one_win"), "ash leads")

    def test_one_ranking_is_no_taste(self):
        for name in "one_ranking", "one_bt_noisy":
            self.assertIs(case(5, name)["verdict"]["taste"], False)

    def test_rankings_broken_into_pairs_cannot_test_taste(self):
        found = case(5, "rankings_as_pairs")
        self.assertIsNone(found["verdict"]["taste"])
        self.assert_says(found, "circle")

    def test_groups_with_their_own_means(self):
        z = column(case(1, "linked_booklets", "--model", "mml"), "items", "appeal")
        apart = fs.mean(z[f"q{j}"] for j in range(1, 7)) - fs.mean(z[f"q{j}"] for j in range(10, 16))
        self.assertAlmostEqual(abs(apart), 2.76, delta=0.1)
        self.assertAlmostEqual(
            case(1, "linked_booklets", "--model", "2pl")["figures"]["ratio_p"], 0.45, delta=0.03
        )

    def test_no_share_is_over_100_percent(self):
        shares = re.findall(r"([\d.]+)%", case(4, "three_users")["notices"][-1])
        self.assertLessEqual(max(map(float, shares)), 100)


class Worlds(Case):
    def test_one_world_of_each_hard_kind(self):
        names = [
            *(name for name in worlds.KINDS if name[:2] in ("01", "03", "06", "07") and "520" not in name),
            *("02 a fifth at random", "02 2PL", "02 faint taste", "02 taste, 30 by 15", "05 every row twice"),
            *("05 side habits, fixed order", "05 quirky prompts", "05 taste, 5 users by 300"),
        ]
        with ProcessPoolExecutor() as pool:
            outcomes = list(pool.map(calibration.try_world, [(name, 0) for name in names]))
        for name, (verdict, _) in zip(names, outcomes):
            for key, (value, least, _) in worlds.KINDS[name].rates.items():
                self.assertEqual(verdict[key] == value, least > 0, (name, key))

    def test_a_reversed_minority_is_named(self):
        rng = random.Random(0)
        cells = [
            (f"u{i}", j, 1 - y if i < 2 else y) for i, j, y in observe(rng, taste_world(rng, 30, 80, 0), 1)
        ]
        self.assert_says(
            results(2, "--data", self.write(as_csv("user,item,response", cells))), "against", ": u0, u1."
        )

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


class Folds(Case):
    def test_every_row_is_tested_once_and_repeats_stay_together(self):
        rng = random.Random(0)
        duels = compare(rng, taste_world(rng, 9, 5), 30)
        trial = fl.make_trial(rng, duels, (9, 5))
        self.assertEqual(sorted(trial.tested()), sorted(duels))
        for fold in range(5):
            train, test = (
                {(i, frozenset((j, k))) for i, j, k, _ in x(fold)} for x in (trial.train, trial.test)
            )
            self.assertEqual(train & test, set())
        self.assertEqual([len(fold) for fold in make_folds(rng, range(20_005))], [4001])

    def test_a_test_row_never_trains_its_own_prediction(self):
        rng = random.Random(0)
        trial = fl.make_trial(rng, observe(rng, taste_world(rng, 40, 10), 1), (40, 10))
        spoilt = [(i, j, 1 - y if n in trial.folds[4] else y) for n, (i, j, y) in enumerate(trial.rows)]
        biases = fl.add_rivals(trial, {}, ["popularity", "leniency"])
        start = fl.without_taste(trial, factor_rivals.all_alike(trial.shape))
        fits = [
            fl.fit_tastes(fl.pulls_of(biases), 1, 0, x.train(4), 2, start, 1e-3)
            for x in (trial, trial._replace(rows=spoilt))
        ]
        self.assertEqual(*fits)

    def test_stakes_are_what_a_model_would_lose(self):
        one, other = (fm.Factors([0], z, [[]], [[], []]) for z in ([2, 0], [0, 0.1]))
        self.assert_close(stakes([one, other], [[0], [1]], False), [fm.sigmoid(2) - 0.5], 1e-12)
        self.assertEqual(stakes([one, one], [[0], [0]], True), [0])


class Rivals(Case):
    def test_the_gradient_vanishes_where_the_bounds_allow(self):
        rng = random.Random(0)
        world, pulls = worlds.careless(rng, 6, 9), factor_rivals.Pulls(0, 1, 0.5, 3, 2)
        for rows in observe(rng, world, 1), compare(rng, world, 30):
            fit = factor_rivals.fit_one_ranking(rows, pulls, factor_rivals.all_alike((6, 9)), 1e-8)

            def loss(x, rows=rows):
                model = factor_rivals.OneRanking(x[0], x[1:7], x[7:16], x[16:25], x[25:])
                away = fm.dot(model.a, model.a) + 0.5 * fm.dot(model.z, model.z)
                away += 3 * sum((s - 1) ** 2 for s in model.s) + 2 * sum((r - 1) ** 2 for r in model.r)
                return sum(map(fm.log_loss, model.predict(rows), [row[-1] for row in rows])) + away / 2

            gradient = slopes(loss, [fit.mu, *fit.a, *fit.z, *fit.s, *fit.r])
            self.assertLess(max(map(abs, gradient[:16])), 1e-4)
            for part, own in (fit.s, gradient[16:25]), (fit.r, gradient[25:]):
                free = [slope for x, slope in zip(part, own) if x > 1e-6]
                self.assert_close([fs.mean(part), max(free) - min(free)], [1, 0], 1e-4)

    def test_popularity_from_counts_is_the_fit_from_rows(self):
        rng = random.Random(0)
        cells = [(i, j, y) for i, j, y in observe(rng, taste_world(rng, 30, 8), 0.6) if j > 1]
        cells += [(i, 1, 1) for i in range(9)] + [(0, 2, 0.5)]  # item 0 is unseen, and item 1 unanimous
        start = factor_rivals.all_alike((30, 8))
        for l2 in 0.01, 1, 30:
            quick = factor_rivals.fit_popularity(cells, l2, start, 1e-9)
            slow = fm.fit_mf(cells, 0, fm.Penalty(fm.PINNED, l2, 1, 1, mu=0), tol=1e-9)
            self.assertTrue(quick.converged)
            self.assert_close([quick.mu, *quick.z], [slow.mu, *slow.z], 1e-5)

    def test_no_slope_falls_below_zero(self):
        rng = random.Random(0)
        cells = [(i, j, 1 - y if i == 0 else y) for i, j, y in observe(rng, taste_world(rng, 20, 60, 0), 1)]
        fit = factor_rivals.fit_one_ranking(
            cells, factor_rivals.Pulls(0, 1, 1, 9, 1), factor_rivals.all_alike((20, 60)), 1e-4
        )
        self.assertEqual((min(fit.r), fit.r[0]), (0, 0))

    def test_habits_are_offsets(self):
        rng = random.Random(0)
        duels, habits = compare(rng, taste_world(rng, 4, 3, 0), 40), [1, -1, 0.5, 0]
        rows = [([(n == j) - (n == k) for n in range(3)], habits[i], y) for i, j, k, y in duels]
        self.assert_close(
            fm.fit_factor_bt(duels, 0, 1, tol=1e-8, habits=habits).z, fm.logreg_newton(rows, [0] * 3, 1), 1e-6
        )


class Errors(Case):
    def test_sampled_errors_are_the_exact_ones(self):
        rng = random.Random(0)
        duels = compare(rng, taste_world(rng, 50, 310, 0), 100)
        board = rank_items(duels, 310, [], False)
        exact = fm.fit_bradley_terry(fm.tally(duels), 310, 0.1 * board.penalised).se
        ratios = [ours / theirs for ours, theirs in zip(board.se_independent, exact)]
        self.assert_close([fs.quantile(ratios, 0.05), fs.quantile(ratios, 0.95)], [1, 1], 0.12)

    def test_students_p_against_the_tables(self):
        for df, value in (1, 12.706), (2, 4.303), (5, 2.571), (30, 2.042):
            self.assertAlmostEqual(fs.student_p(value, df), 0.05, places=3)

    def test_the_jackknife_is_close_to_real_refits(self):
        rng = random.Random(0)
        garments, truth = lesson(7).make_world(rng, 20, 0.6, 0.2)
        shown = [rng.sample(range(20), 2) for _ in range(1500)]
        rows = [
            sim.Judgment((garments[a], garments[b]), flip(rng, truth.S(garments[a], garments[b])))
            for a, b in shown
        ]
        design = sim.Design(rows, 22)
        model = sim.fit_contrast(design, True)
        knife = sim.jackknife(design, model, shown, True)
        without = [
            sim.fit_contrast(sim.Design([x for x, own in zip(rows, shown) if j not in own], 22), True)
            for j in range(20)
        ]
        self.assert_close(
            sorted(move[0] for move in knife.by_item), sorted(model.theta - x.theta for x in without), 0.01
        )

    def test_two_orders_are_a_two_by_two_table(self):
        rows = [sim.Judgment((), 0.75, 40), sim.Judgment((), 0.375, 40)]
        pearson = 80 * (30 * 25 - 10 * 15) ** 2 / (40 * 40 * 45 * 35)
        self.assert_close(sim.compare_orders(rows, [[0, 1], [1, 0]]), [pearson * 79 / 80, 1], 1e-9)

    def test_the_cores_errors_match_its_spread_over_new_ratings(self):
        rng, notes = random.Random(0), lesson(6)
        world, cells = notes.make_world(rng, 150, 15, 0.7)
        cells = observe(rng, world, 1)
        again = [[(u, n, flip(rng, world.logit(u, n))) for u, n, _ in cells] for _ in range(30)]
        cores = [notes.fit_core(ratings, 1) for ratings in again]
        middle = [fs.mean(z) for z in zip(*(core.z for core in cores))]
        hits = [
            abs(z - x) < 1.96 * se
            for core, ratings in zip(cores, again)
            for z, x, se in zip(core.z, middle, notes.intercept_errors(ratings, core))
        ]
        self.assertTrue(0.9 <= fs.mean(hits) <= 0.99, fs.mean(hits))


class Shuffles(Case):
    def test_they_reach_every_table_with_these_totals_equally_often(self):
        tables = [tuple(x) for x in item_fit.shuffles(random.Random(0), [15, 15, 7], [3, 12, 5], 6000)]
        possible = [
            table
            for table in product(range(16), range(16), range(8))
            if [bin(x).count("1") for x in table] == [2, 2, 2]
            and [sum(x >> i & 1 for x in table) for i in range(4)] == [2, 1, 2, 1]
        ]
        self.assertEqual(set(tables), set(possible))
        self.assert_close(
            [tables.count(x) / 6000 for x in possible], [1 / len(possible)] * len(possible), 0.02
        )

    def test_the_item_that_strays_is_named(self):
        rng = random.Random(0)
        cells = [
            (i, j, flip(rng, 1.5 * a * (j > 0))) for i, a in enumerate(normals(rng, 400)) for j in range(10)
        ]
        found = item_fit.shuffle_test(rng, list(irt.patterns_of(cells).values()))
        self.assertEqual((found.p, found.odd[0]), (1 / 200, 0))

    def test_peaks(self):
        rng = random.Random(0)
        for centres in [0], [-1, 1], [-2, 0, 2]:
            self.assertEqual(lesson(6).count_peaks([rng.gauss(c, 0.25) for c in centres * 200]), len(centres))
