"""The form of an Answer, and what it says of files on which a wrong claim is easy."""

import math
import random
import re

from factor_extras.reports.answer import advise, answer, find, give_answer, not_found
from real_world import report
from tests.support import CASES, ROOT, Case, column, results
from toy_world import Page, flip, normals

FILES = [
    (1, ROOT / "data" / "lsat7.csv"),
    *((n, CASES / "films.csv") for n in (1, 2, 3, 4, 6)),
    (3, CASES / "round_plane_a.csv"),
    (5, CASES / "prompts_differ.csv"),
    (5, CASES / "style_flips_leader.csv"),
    (5, ROOT / "data" / "sim_texts.jsonl"),
]


def case(n, name, *flags):
    return results(n, "--data", CASES / f"{name}.csv", *flags)


class Form(Case):
    def test_the_least_important_findings_give_way_and_are_still_said(self):
        page = Page(write=None)
        advise(page, "Pressing.")
        advise(page, "Usual.")
        not_found(page, "this")
        not_found(page, "that")
        for topic in "caution", "prediction", "ranking", "groups", "evidence":
            find(page, topic, f"On {topic}.", claim=f"Claim of {topic}." * (topic == "ranking"))
        answer(page, "The headline.")
        give_answer(page)
        *_, prediction, absent, made = page.blocks
        self.assertEqual(made.headline, "The headline.")
        self.assertEqual([x.key for x in made.findings], ["evidence", "groups", "ranking", "caution", "next"])
        self.assertEqual(
            (made.findings[2].text, made.findings[4].text), ("Claim of ranking. On ranking.", "Pressing.")
        )
        self.assertIn("On prediction.", prediction.text)
        self.assertRegex(absent.text, "this.*that")

    def test_every_report_is_short_ends_with_advice_and_has_no_logits(self):
        for n, path in FILES:
            english, chinese = (report(n, path, lang=lang) for lang in ("en", "zh"))
            with self.subTest((n, path.name)):
                kinds = [x["kind"] for x in english.findings]
                self.assertEqual((len(kinds) <= 5, kinds[-1]), (True, "next"))
                self.assertEqual(kinds, [x["kind"] for x in chinese.findings])
                self.assertLess(len(english.answer.split()), 140)
                self.assertNotRegex(english.answer, r"logit|loss|\bnan\b|\binf\b")
                self.assertEqual(*(sorted(re.findall(r"[\d.]+%", x.answer)) for x in (english, chinese)))

    def test_a_table_is_printed_without_what_says_nothing(self):
        result = report(5, CASES / "prompts_differ.csv")
        self.assertIn("niche", [row["users"] for row in result.tables["accuracy"]])
        self.assertIn("spread", result.tables["sources"][0])
        for words in "niche", "SD in logits":
            self.assertNotIn(words, str(result))


class Claims(Case):
    def test_length_is_judged_with_the_models_held_equal(self):
        found = case(5, "length_sign_by_model", "--measures", "length")
        (row,) = found["tables"]["weights"]
        self.assertGreater(row["weight"], 0)
        self.assert_close([row["weight_adjusted"], row["se_adjusted"]], [-0.85, 0.24], 0.02)
        self.assertIn("shorter", found["answer"])

    def test_the_leader_changes_at_equal_length(self):
        found = case(5, "style_flips_leader", "--measures", "length")
        self.assertEqual(
            (found["verdict"]["leader_changes"], found["verdict"]["leader_clear"]), (True, False)
        )
        self.assertAlmostEqual(found["figures"]["leader_gap_adjusted"], -0.92, delta=0.03)
        self.assertAlmostEqual(found["figures"]["leader_margin_adjusted"] / 1.96, 0.33, delta=0.02)
        self.assertRegex(found["headline"], "alder.*birch")

    def test_prompts_that_differ_are_not_blamed_on_users(self):
        found = case(5, "prompts_differ")
        self.assertEqual((found["verdict"]["prompt"], found["verdict"]["main"]), (True, None))
        self.assertRegex(found["headline"], "^Users.*not.*prompt")

    def test_equally_strong_axes_are_not_identified(self):
        for name in "round_plane_a", "round_plane_b":
            verdict = case(3, name)["verdict"]
            self.assertEqual((verdict["second_dimension"], verdict["axes_identified"]), (True, False))

    def test_script_04_knows_the_best_model_of_script_02(self):
        theirs = min(column(case(2, "rasch_wide"), "models", "test_loss", "model").values())
        found = case(4, "rasch_wide")
        self.assertLessEqual(found["tables"]["models"][0]["validation_loss"], theirs + 1e-4)
        self.assertIs(found["verdict"]["multiple"], True)
        for row in found["tables"]["ranks"]:
            self.assertLessEqual(row["best_rank"], row["worst_rank"])


class Users(Case):
    def test_the_table_counts_and_the_report_names_those_who_were_planted(self):
        rng, rows = random.Random(0), []
        z = normals(rng, 8, 1.5)
        for user in ["careless", "leftist", "tier", *range(12)]:
            for j, k in (rng.sample(range(8), 2) for _ in range(120)):
                logit = {"careless": 0, "leftist": 3 + z[j] - z[k]}.get(user, z[j] - z[k])
                winner = "tie" if rng.random() < (0.5 if user == "tier" else 0.1) else "ba"[flip(rng, logit)]
                rows.append({"user": user, "model_a": f"m{j}", "model_b": f"m{k}", "winner": winner})
        result = report(5, rows)
        own = [row["winner"] for row in rows if row["user"] == "leftist"]
        (row,) = (x for x in result.tables["users"] if x["user"] == "leftist")
        counted = 120, own.count("a") / (120 - own.count("tie")), own.count("tie") / 120
        self.assertEqual((row["rows"], row["rate"], row["tie_rate"]), counted)
        self.assertEqual(min(result.tables["users"], key=lambda x: x["reliability"])["user"], "careless")
        named = set(re.findall(r"(\w+) \(\d+%\)", " ".join(result.notices)))
        self.assertEqual(named, {"careless", "leftist", "tier"})

    def test_detectable_taste_solves_its_equation(self):
        """On a full table of coin flips, every row has w = 1/4."""
        rng = random.Random(0)
        result = report(
            2, [{"user": i, "item": j, "response": flip(rng, 0)} for i in range(80) for j in range(30)]
        )
        s, q_u, q_v = result.figures["detectable_taste"], 1, 1
        for _ in range(100):
            q_u = 1 - 1 / (1 + s * s * 0.8 * 30 / 4 * q_v)
            q_v = 1 - 1 / (1 + s * s * 0.8 * 80 / 4 * q_u)
        self.assertAlmostEqual(math.log(s * s * q_u * q_v * 2400 / 4 / 2 / 120), 0, delta=0.03)
        self.assertIs(result.verdict["thin"], s > 1)
