"""The reports against established tools, on the larger files."""

from factor_extras.methods.regression.bradley_terry import fit_scores, score_variances
from factor_extras.methods.regression.cluster_robust import Clusters, clusterings_of
from factor_models import auc, correlation, mean
from real_world import read_comparisons
from tests.extras.reports.test_references import at_hand, data_file, reference, report
from tests.support import values_read
from tests.support import SHARED, Case, column, needs_shared, results


class References(Case):
    def test_marginal_ml_against_tam(self):
        for name in at_hand("lsat7", "verbal_aggression", "icar_ability"):
            for model, entry, keys in [
                ("mml", "mml_rasch_tam", {"appeal": "easiness_centred", "intercept": "easiness"}),
                ("2pl", "mml_2pl_tam", {"slope": "slope", "intercept": "intercept"}),
            ]:
                found, tam = report(1, name, "--model", model), reference(name)[entry]
                for ours, theirs in keys.items():
                    self.assert_close(column(found, "items", ours), tam[theirs], 0.01)
                self.assertAlmostEqual(
                    found["figures"]["marginal_loglik"], tam["marginal_loglik"], delta=0.01
                )
                self.assertAlmostEqual(found["figures"].get("sd", 0), tam.get("sd", 0), delta=0.01)

    def test_ideal_points_against_pscl(self):
        for name in at_hand("senate109", "supreme_court_2000"):  # the right wing is larger in both
            least = 0.995 if name == "senate109" else 0.99
            found, pscl = report(3, name), reference(name)["ideal_pscl"]
            ours = column(found, "users", "ideal_point", "user")
            self.assertGreater(correlation([*ours.values()], [pscl["ideal_point"][x] for x in ours]), least)
            self.assertGreater(found["figures"]["classification_rate"], 0.895)
            self.assertAlmostEqual(found["figures"]["majority_baseline"], pscl["majority_baseline_rate"])
            self.assertNotIn("converge", " ".join(found["notices"]))

    def test_bradley_terry_against_bradleyterry2(self):
        for name in at_hand("cems", "german_parties_2009"):
            personal = 0.74 if name == "cems" else 0.79
            found, theirs = report(5, name), reference(name)["bt_bradleyterry2"]
            for ours, key in ("score", "score"), ("se_independent", "se"):
                self.assert_close(column(found, "items", ours), theirs[key], 1e-4)
            self.assertEqual(
                list(column(found, "items", "se")), sorted(theirs["se"], key=theirs["score"].get)[::-1]
            )
            self.assertAlmostEqual(found["figures"]["loglik"], theirs["loglik"], 5)
            accuracy = [found["figures"][f"{model}_accuracy"] for model in ("global", "factor")]
            data = read_comparisons(data_file(name))
            z = [theirs["score"][item] for item in data.items]
            in_sample = mean((z[j] > z[k]) == y for _, j, k, y in data.duels)
            self.assertAlmostEqual(accuracy[0], in_sample, delta=0.015)
            self.assertGreater(accuracy[1], personal)  # which K = 2 reaches
            self.assertIs(found["verdict"]["taste"], True)

    def test_errors_by_user_against_statsmodels(self):
        for name in at_hand("cems", "german_parties_2009"):
            theirs = reference(name).get("clustered_errors") or reference("clustered_errors")[name]
            self.assert_close(column(report(5, name), "items", "se"), theirs["se_by_user"], 1e-4)

    @needs_shared
    def test_errors_by_user_and_by_prompt_against_statsmodels(self):
        data = read_comparisons(data_file("llmfao"))
        for entry, sided in ("llmfao", False), ("llmfao_with_side", True):
            theirs, fit = reference("clustered_errors")[entry], fit_scores(data.duels, 59, 0, sided)
            ways = {**clusterings_of(data.duels, data.prompts), "row": Clusters(range(len(data.duels)))}
            self.assert_close(fit.scores, [theirs["score"][item] for item in data.items], 1e-4)
            for unit, clusters in ways.items():
                clusters.leverages = Clusters(range(clusters.count)).leverages  # as a plain sandwich has them
                variances, _ = score_variances(fit, [clusters], list(range(59)))
                self.assert_close(
                    [x**0.5 for x in variances], [theirs[f"se_by_{unit}"][item] for item in data.items], 1e-4
                )
        self.assertAlmostEqual(report(5, "llmfao")["figures"]["side"], theirs["score"]["(side)"], 4)

    @needs_shared
    def test_the_core_against_the_public_scorer(self):
        for name in "polis_brexit", "polis_uberx":
            found, theirs = report(6, name), reference(name)
            core, groups = theirs["community_notes_core"], theirs["polis_groups"]["group"]
            self.assert_close(column(found, "notes", "intercept"), core["intercept"], 0.02)
            self.assert_close(column(found, "notes", "factor"), core["factor"], 0.1)
            self.assertAlmostEqual(found["figures"]["objective"], core["objective_minimum"], delta=1e-5)
            factors = {u: f for u, f in column(found, "raters", "factor", "user").items() if u in groups}
            self.assertGreater(abs(auc(factors.values(), [int(groups[u]) for u in factors]) - 0.5), 0.45)

    @needs_shared
    def test_the_raw_polis_export_gives_what_the_tidy_file_gives(self):
        columns = "user=voter-id,item=comment-id,response=vote"
        raw = report(6, "polis_brexit_raw_votes", "--columns", columns, "--yes", 1, "--no", -1)
        tidy = report(6, "polis_brexit")
        for table in "notes", "rankings":
            self.assertEqual(
                [{**x, "item": "c" + x["item"]} for x in raw["tables"][table]], tidy["tables"][table]
            )
        self.assert_says(raw, "Replaced", "9")
        self.assertEqual(values_read(raw)["0"][0], "skipped")

    @needs_shared
    def test_both_polis_exports_agree(self):
        one, other = (
            results(6, "--data", SHARED / "outside-data" / f"polis_brexit_raw_{x}.csv")
            for x in ("matrix", "votes")
        )
        self.assertEqual(one["tables"]["notes"], other["tables"]["notes"])
