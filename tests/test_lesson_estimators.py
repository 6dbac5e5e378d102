"""The estimators that each lesson teaches, and the worked answers of the lecture's exercises."""

import math
import random
from collections import Counter
from itertools import combinations, product

import factor_extras.methods.evidence as fe
import factor_extras.methods.item_fit as item_fit
import factor_extras.methods.item_response as irt
import factor_extras.methods.numerics as fs
import factor_extras.methods.similarity as sim
import factor_models as fm
from factor_extras.methods.similarity import Judgment
from tests import plain_way
from tests.support import Case, lesson, results, slopes
from toy_world import compare, flip, mean, normals, observe, sigmoid, taste_world

rasch, ideal, rashomon, pairwise, notes, tversky = map(lesson, (1, 3, 4, 5, 6, 7))


class Rasch(Case):
    def people(self, seed, users=60, items=5):
        rng = random.Random(seed)
        return list(irt.patterns_of(observe(rng, taste_world(rng, users, items, 0), 0.8)).values())

    def test_conditional_ml_against_enumeration(self):
        people = self.people(0)

        def loglik(z):
            total = 0
            for items, ys, _ in people:
                alike = combinations(items, sum(ys))
                total += fm.dot([z[j] for j in items], ys)
                total -= math.log(sum(math.exp(sum(z[j] for j in chosen)) for chosen in alike))
            return total

        fit = irt.fit_conditional(people, 5)
        self.assertAlmostEqual(fit.loglik, loglik(fit.z))
        self.assert_close(slopes(loglik, fit.z), [0] * 5, 1e-6)

    def test_chances_given_the_score_by_enumeration_with_tied_items(self):
        for z, r in product(([-2, 0.3, 1, 0, 3], [1, 1, 0, 1, 0], [0] * 4, [9, -9, 0, 1]), (1, 2, 3)):
            ways = {chosen: math.exp(sum(z[j] for j in chosen)) for chosen in combinations(range(len(z)), r)}
            gamma, given = sum(ways.values()), irt.given_score(z, r)
            self.assertAlmostEqual(given.log_gamma, math.log(gamma))
            for m, n, both in [*given.both(), *((j, j, p) for j, p in enumerate(given.chances()))]:
                self.assertAlmostEqual(
                    both, sum(x for chosen, x in ways.items() if {m, n} <= {*chosen}) / gamma
                )

    def test_a_user_with_thousands_of_answers(self):
        z = normals(random.Random(0), 3000, 2)
        for r in 1, 20, 1500, 2999:
            self.assertAlmostEqual(sum(irt.given_score(z, r).chances()), r, 6)
            exact = math.lgamma(3001) - math.lgamma(r + 1) - math.lgamma(3001 - r)
            self.assertAlmostEqual(irt.given_score([0] * 3000, r).log_gamma, exact, 6)

    def test_joint_ml_is_twice_conditional_on_two_items(self):
        for seed in range(5):
            _, people = rasch.exam(random.Random(seed), 200, 2)
            twice = [2 * z for z in irt.fit_conditional(people, 2).z]
            self.assert_close(rasch.fit_joint(people, 2).z, twice, 1e-6)
            self.assert_close([2 * z for z in rasch.fit_pairs(people, 2).z], twice, 1e-6)

    def test_joint_ml_is_the_unpenalised_rasch_fit(self):
        _, people = rasch.exam(random.Random(0), 80, 5)
        cells = [(i, j, y) for i, p in enumerate(p for p in people if p.mixed) for j, y in enumerate(p.ys)]
        self.assert_close(rasch.fit_joint(people, 5).z, fs.centred(fm.fit_mf(cells, 0, 0, tol=1e-8).z), 1e-5)

    def test_andersen_on_two_items_is_the_g_test_of_a_two_by_two_table(self):
        table = [[30, 10], [15, 25]]
        first, second = irt.Pattern((0, 1), (1, 0)), irt.Pattern((0, 1), (0, 1))
        test = item_fit.andersen_test([[first] * a + [second] * b for a, b in table], 2)
        g = 2 * sum(n * math.log(n / expected) for row in table for n, expected in zip(row, (22.5, 17.5)))
        self.assert_close([test.lr, test.df, test.p], [g, 1, math.erfc(math.sqrt(g / 2))], 1e-8)

    def test_marginal_ml_maximises_the_integral(self):
        people = Counter(self.people(1, 400, 4))
        grid = [(n / 8, math.exp(-((n / 8) ** 2) / 2) / math.sqrt(2 * math.pi) / 8) for n in range(-56, 57)]

        def loglik(x):
            ps = [[g + (1 - g) * sigmoid(b + s * a) for b, s, g in zip(*[iter(x)] * 3)] for a, _ in grid]
            each = (
                [math.prod(p[j] if y else 1 - p[j] for j, y in zip(who.items, who.ys)) for p in ps]
                for who in people
            )
            return fm.dot(people.values(), (math.log(fm.dot(row, [w for _, w in grid])) for row in each))

        for n, (curves, _, ours, _) in enumerate(irt.fit_curves(people, 4, 3), 1):
            x = [value for curve in curves for value in curve]
            gradient = fs.shifted(slopes(loglik, x), [e for c in curves for e in (*c.excess(), 0)], -1)
            free = gradient[::3] + ([sum(gradient[1::3])] if n == 1 else gradient[1::3])
            self.assertAlmostEqual(ours, loglik(x), delta=0.01)
            self.assertLess(max(map(abs, free)), 0.05)
        self.assertLess(max(gradient[2::3]), 0.05)

    def test_flat_items_leave_the_appetite_at_the_populations(self):
        flat = irt.Curves([irt.Curve(0.3, 0, 0)] * 2)
        self.assert_close(irt.posterior_appetites([irt.Pattern((0, 1), (1, 0))], flat)[0], [0, 1], 1e-6)
        steep = irt.Curves([irt.Curve(0, 6, 0)])  # nearly a step at 0, which leaves half a normal
        (found,) = irt.posterior_appetites([irt.Pattern((0,), (1,))], steep)
        self.assert_close(found, [math.sqrt(2 / math.pi), math.sqrt(1 - 2 / math.pi)], 0.05)

    def test_exercise_1(self):
        for a in 1, -3:
            p, q = sigmoid(a + 0.5), sigmoid(a - 0.5)
            self.assertAlmostEqual(p * (1 - q) / (p * (1 - q) + q * (1 - p)), 0.731, places=3)
        self.assert_close([sigmoid(1.5), sigmoid(0.5)], [0.818, 0.622], 5e-4)
        self.assertAlmostEqual(irt.given_score([0.5, -0.5], 1).chances()[0], 0.731, places=3)


class IdealPoint(Case):
    def test_the_fast_way_equals_the_plain_way(self):
        c, aucs = plain_way.demo_1(seed=7, users=30)
        found = results(3, "--demo", 1, "--seed", 7, "--users", 30)
        self.assertEqual(found["figures"]["c"], c)
        for ours, theirs in zip(found["tables"]["auc"], aucs):
            self.assert_close(list(ours.values())[1:], theirs, 1e-9)

    def test_the_grid_search_on_awkward_users(self):
        rng = random.Random(0)
        for user in ideal.make_world(rng, 30, 16, 6, both_ends=True):
            c = rng.choice([1, 8, 48])
            expected, *_ = plain_way.best_on_grid(user.train, c, fm.logreg_newton)
            self.assertAlmostEqual(ideal.fit_peak(user.train, c).loglik, expected, 4)

    def test_the_integrated_likelihood_by_brute_force(self):
        users = [user.train for user in ideal.make_world(random.Random(0), 4, 16, 5)]
        for ratings, ours in zip(users, ideal.logliks_by_appetite(users, 10)):
            for a, loglik in zip(ideal.APPETITES, ours):
                each = (
                    [sigmoid((2 * y - 1) * (a + o - 10 * (x - u) ** 2)) for x, o, y in ratings]
                    for u in ideal.IDEAL_POINTS
                )
                self.assertAlmostEqual(loglik, math.log(mean(map(math.prod, each))))

    def test_a_points_error_is_the_curvature_of_its_loss(self):
        rng = random.Random(0)
        model = taste_world(rng, 3, 30, 1)
        cells = observe(rng, model, 1)

        def loss(u):
            return sum(fm.cell_losses(model._replace(U=[u] * 3), cells[:30])) + 0.3 * u[0] ** 2 / 2

        (curvature,) = slopes(lambda u: slopes(loss, u, 1e-3)[0], model.U[0], 1e-3)
        self.assertAlmostEqual(ideal.point_errors(model, cells, 0.3)[0], curvature**-0.5, 5)

    def test_exercise_4(self):
        peak = ideal.Peak(a=0.3 + 8 * 0.4**2, u=0.4, c=8)
        self.assert_close([peak(x) for x in range(3)], [0.3 + 6.4 * x - 8 * x * x for x in range(3)], 1e-12)


class Identification(Case):
    def test_any_invertible_change_keeps_the_predictions(self):
        rng = random.Random(0)
        world = taste_world(rng, 5, 4)
        for A in [[0.6, 0.8], [-0.8, 0.6]], [normals(rng, 2), normals(rng, 2)]:
            other = rashomon.rewritten(world, A)
            self.assertNotAlmostEqual(other.U[3][0], world.U[3][0])
            self.assert_close(other.scores(3), world.scores(3), 1e-9)

    def test_exercise_2_by_the_rank_of_the_jacobian(self):
        x = normals(random.Random(0), 18)  # U for 5 users and V for 4 items, with K = 2
        cells = product(range(0, 10, 2), range(10, 18, 2))
        J = [slopes(lambda x, i=i, j=j: fm.dot(x[i : i + 2], x[j : j + 2]), x) for i, j in cells]
        L = fs.cholesky(fs.information(fs.columns(J), [1] * 20, [0] * 18))
        self.assertEqual(sum(1e-4 < row[-1] < math.inf for row in L), (5 + 4) * 2 - 2**2)
        self.assertEqual(results(4, "--demo", 1)["figures"]["free_parameters"], 476)

    def test_a_first_pick_is_the_best_on_the_menu(self):
        world, menu = taste_world(random.Random(0), 20, 9), [1, 4, 5, 8]
        best = [max(menu, key=lambda j, i=i: world.logit(i, j)) for i in range(20)]
        self.assertEqual(fe.first_picks(world, menu), best)

    def test_the_set_counts_a_repeated_model_once(self):
        rivals = [
            fe.Rival(0.5000, 2, 3, [0.4, 0.9], [0, 1]),
            fe.Rival(0.5000, 2, 3, [0.4001, 0.9], [0, 2]),
            fe.Rival(0.5075, 3, 3, [0.6, 0.8], [3, 1]),
        ]
        self.assertEqual(rashomon.rashomon_set(rivals, 0.01), (2, 1, 0, 0, 0))
        self.assert_close(rashomon.rashomon_set(rivals, 0.02), (3, 2, 0.5, 0.2, 0.5), 1e-12)

    def test_alignment_names_the_turn(self):
        V = taste_world(random.Random(0), 1, 9).V
        turned = rashomon.align(V, fs.transform(V, [[0.6, 0.8], [-0.8, 0.6]]))
        self.assertEqual((turned.angle, turned.reflected), (53, False))
        self.assertTrue(rashomon.align(V, [[x, -y] for x, y in V]).reflected)


class Pairwise(Case):
    def test_gradient_vanishes_by_finite_differences(self):
        rng = random.Random(0)
        duels = compare(rng, taste_world(rng, 6, 5), 25)
        fit = fm.fit_factor_bt(duels, 2, 0.5, tol=1e-7)

        def objective(x):
            z, rows = x[:5], list(zip(x[5::2], x[6::2]))
            scores = [[z_j + fm.dot(U_i, V_j) for z_j, V_j in zip(z, rows[6:])] for U_i in rows[:6]]
            loss = sum(fm.log_loss(scores[i][j] - scores[i][k], y) for i, j, k, y in duels)
            return loss + fm.dot(z, z) / 2 + fm.dot(x[5:], x[5:]) / 4

        x = [*fit.z, *(x for row in fit.U + fit.V for x in row)]
        self.assertGreater(max(map(abs, x[5:])), 0.5)
        self.assertLess(max(map(abs, slopes(objective, x))), 1e-4)

    def test_distances_are_from_the_mean_taste(self):
        self.assertEqual(pairwise.distances_from_mean([[10, 0], [16, 8]]), [5, 5])

    def test_separate_fits_are_each_users_own(self):
        rng = random.Random(1)
        duels = compare(rng, taste_world(rng, 80, 8), 10)
        own = [([(n == j) - (n == k) for n in range(8)], 0, y) for i, j, k, y in duels if i == 5]
        self.assert_close(
            pairwise.fit_separately(duels, (80, 8))[5].z, fm.logreg_newton(own, [0] * 8, 0.5), 1e-6
        )


class Notes(Case):
    def test_moving_the_zero_keeps_the_predictions(self):
        world = taste_world(random.Random(0), 5, 4, 1)
        moved = notes.moved_zero(world, 0.7)
        self.assertNotAlmostEqual(moved.z[0], world.z[0])
        self.assert_close(moved.scores(2), world.scores(2), 1e-12)

    def test_two_means_by_brute_force(self):
        xs = normals(random.Random(0), 9)

        def error(clusters):
            return sum(x * x for cluster in clusters for x in fs.centred(cluster))

        ways = ([one, list(set(xs) - set(one))] for n in range(1, 5) for one in combinations(xs, n))
        self.assert_close(notes.camps(xs), sorted(map(mean, min(ways, key=error))), 1e-12)

    def test_where_the_zero_lies(self):
        for fitted, place in ([1, -1], 0), ([0, -2], 1), ([-0.5, 1.5], 0.5):
            self.assertAlmostEqual(notes.zero_at(fitted, [1, -1]), place)

    def test_kendalls_tau(self):
        for scores, tau in ([1, 2, 3, 4], 1), ([4, 3, 2, 1], -1), ([2, 1, 3, 4], 2 / 3), ([0] * 4, 0):
            self.assertAlmostEqual(notes.kendall_tau(scores, [1, 2, 3, 4]), tau)

    def test_the_core_minimises_the_published_means(self):
        rng = random.Random(0)
        cells = [(u, n, (y + rng.randint(0, 1) * y) / 2) for u, n, y in notes.make_world(rng, 30, 20, 0.6)[1]]
        core = notes.fit_core(cells)

        def objective(x):
            mu, i_u, i_n, f_u, f_n = x[:1], x[1:31], x[31:51], x[51:81], x[81:]
            error = mean((y - mu[0] - i_u[u] - i_n[n] - f_u[u] * f_n[n]) ** 2 for u, n, y in cells)
            sizes = [mean(w * w for w in part) for part in (mu, i_u, i_n, f_u, f_n)]
            return error + 0.15 * sum(sizes[:3]) + 0.03 * sum(sizes[3:])

        x = [core.mu, *core.a, *core.z, *notes.stances(core), *notes.leans(core)]
        self.assertAlmostEqual(notes.core_objective(cells, core), objective(x), places=6)
        self.assertLess(max(map(abs, slopes(objective, x))), 1e-4)

    def test_thresholds(self):
        cases = (0.4, 0.5), (0.4, -0.51), (0.39, 0), (-0.14, 0.1), (-0.12, -0.1)
        more = "needs more ratings"
        self.assertEqual([notes.status(*x) for x in cases], ["helpful", more, more, "not helpful", more])


class Tversky(Case):
    def setUp(self):
        self.rng = random.Random(0)
        self.garments, self.truth = tversky.make_world(self.rng, 60, 0.6, 0.2)

    def fit(self, trials, size):
        rows = tversky.ask(self.rng, self.garments, self.truth, trials, size)
        design = sim.Design(rows, len(self.truth.w))
        model = sim.fit_contrast(design)
        return rows, model, design.loss(model)

    def test_choices_see_only_theta_plus_alpha(self):
        twin = self.truth._replace(theta=0.3, alpha=1.3)
        for T, A, B in (self.rng.sample(self.garments, 3) for _ in range(50)):
            self.assertAlmostEqual(self.truth.S(T, A) - self.truth.S(T, B), twin.S(T, A) - twin.S(T, B))
        self.assertNotAlmostEqual(self.truth.S(T, A), twin.S(T, A))

    def test_gradient_vanishes_by_finite_differences(self):
        for size in 2, 3:
            rows, model, loss = self.fit(400, size)

            def objective(x, rows=rows):
                model = sim.Contrast(*x[:3], [w / mean(x[4:]) for w in x[4:]], x[3])
                logits = [model.b0 * (len(r.items) == 2) + sim.evidence(model.S, r.items) for r in rows]
                return sum(map(fm.log_loss, logits, [r.y for r in rows])) - math.log(math.prod(x[:3])) / 100

            x = [*model[:3], model.b0, *model.w]
            self.assertAlmostEqual(objective(x), loss - math.log(math.prod(x[:3])) / 100)
            for value, slope in zip(x, slopes(objective, x, 1e-7)):
                self.assertLess(-slope if 0 < value < 1e-6 else abs(slope), 0.01)

    def test_recovers_planted_parameters(self):
        _, directed, _ = self.fit(8000, 2)
        self.assert_close(directed[:3], [1, 0.6, 0.2], 0.1)
        _, forced, _ = self.fit(8000, 3)
        self.assert_close(forced[:3], [0.8, 0.8, 0.2], 0.1)
        self.assertGreater(fs.correlation(forced.w, self.truth.w), 0.95)

    def test_the_rivals_are_their_vector_formulas(self):
        for A, B in (self.rng.sample(self.garments, 2) for _ in range(20)):
            a, b = ([n in item for n in range(22)] for item in (A, B))
            self.assertAlmostEqual(sim.cosine(A, B), fm.dot(a, b) / math.hypot(*a) / math.hypot(*b))
            self.assertAlmostEqual(sim.euclidean(A, B), -math.dist(a, b))

    def test_a_count_equals_its_rows(self):
        pairs = [tuple(self.rng.sample(self.garments, 2)) for _ in range(100)]
        ys = [[flip(self.rng, self.truth.S(*pair)) for _ in range(3)] for pair in pairs]
        singly = [Judgment(pair, y) for pair, answers in zip(pairs, ys) for y in answers]
        counted = [Judgment(pair, mean(answers), 3) for pair, answers in zip(pairs, ys)]
        one, other = (sim.fit_contrast(sim.Design(x, 22), True) for x in (singly, counted))
        self.assert_close(one[:3], other[:3], 1e-5)
