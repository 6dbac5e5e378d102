"""The reports against established tools, to the tolerances in docs/methods.md."""

import json
from functools import cache
from itertools import chain

from real_world import read_comparisons, read_responses
from tests.support import ROOT, SHARED, Case, column, needs_shared, results

SHIPPED = ROOT / "tests" / "reference"


def at_hand(*names):
    """The sets that can be tested here: the shipped ones always, and the others beside ../shared."""
    return [name for name in names if (SHIPPED / f"{name}.json").exists() or SHARED.is_dir()]


def reference(name):
    folder = SHIPPED if (SHIPPED / f"{name}.json").exists() else SHARED / "reference"
    return json.loads((folder / f"{name}.json").read_text(encoding="utf-8"))


def data_file(name):
    return next(chain(ROOT.glob(f"data/{name}.csv"), SHARED.glob(f"*data/{name}.csv")))


@cache
def report(n, name, *flags):
    return results(n, "--data", data_file(name), *flags)


class References(Case):
    def test_conditional_ml_against_erm(self):
        for name in at_hand("lsat7", "verbal_aggression", "icar_ability"):
            found, theirs = report(1, name), reference(name)
            erm, fit = theirs["cml_erm"], theirs["itemfit_erm"]
            self.assert_close(column(found, "items", "appeal"), erm["easiness"], 1e-4)
            self.assert_close(column(found, "items", "se"), erm["se"], 1e-4)
            self.assert_close(column(found, "items", "infit"), fit["infit_msq"], 1e-3)
            self.assert_close(column(found, "items", "outfit"), fit["outfit_msq"], 1e-3)
            self.assertAlmostEqual(found["figures"]["conditional_loglik"], erm["conditional_loglik"], 4)

    @needs_shared
    def test_andersen_test_and_appetites(self):
        found, theirs = report(1, "verbal_aggression"), reference("verbal_aggression")
        ours = {key: found["figures"][f"andersen_{key}"] for key in ("lr", "df", "p")}
        self.assert_close(ours, {key: theirs["andersen_lr_by_group"][key] for key in ours}, 1e-4)
        ours = {str(k): a for k, a in column(found, "users", "appetite", "score").items() if a is not None}
        ability = theirs["ability_by_raw_score"]["ability"]
        self.assert_close(ours, {score: ability[score] for score in ours}, 1e-3)

    def test_3pl_against_mirt(self):
        found = report(1, "lsat7", "--model", "3pl")
        self.assertAlmostEqual(found["figures"]["marginal_loglik"], -2658.05, delta=0.1)

    @needs_shared
    def test_tversky_against_glm(self):
        flags = "--features", SHARED / "outside-data" / "morse_features.csv", "--equal-weights"
        found, glm = report(7, "morse", *flags)["figures"], reference("morse")["contrast_all"]["coef"]
        ours = [found[key] for key in ("theta", "alpha", "beta", "intercept")]
        self.assert_close(ours, [glm["common"], -glm["a_only"], -glm["b_only"], glm["(Intercept)"]], 1e-3)

        lines = (SHARED / "outside-data" / "morse.csv").read_text().splitlines(keepends=True)
        apart = self.write("".join(x for x in lines if x.split(",")[0] != x.split(",")[1]))
        found = results(7, "--data", apart, *flags)
        self.assertTrue(0 <= found["figures"]["beta"] < 1e-3)
        self.assert_says(found, "bound", "beta")
        self.assertIs(found["verdict"]["asymmetric"], True)

    @needs_shared
    def test_the_shipped_files_hold_the_same_data(self):
        for read, name in (
            (read_responses, "lsat7"),
            (read_responses, "senate109"),
            (read_comparisons, "cems"),
        ):
            ours, theirs = (read(str(x / "data" / f"{name}.csv")) for x in (ROOT, SHARED))
            self.assertEqual(ours, theirs)
