"""Each lesson as a student runs it, and the command line that they share."""

import json
import multiprocessing
import os
import pickle
import random
import re
import signal
import subprocess
import sys
import unittest
from unittest import mock

import toy_world
from factor_extras.blocks import Page, table_lines
from factor_extras.methods.evidence import Rows
from factor_extras.methods.numerics import descend
from factor_extras.wording import cell_width, wrap
from tests.support import ROOT, Case, default_runs, lesson, outputs, parsed, process, results, run, script
from toy_world import bar, mean, pad

SMALL = {1: ["--users", 200], 3: ["--users", 30], 6: ["--users", 60], 7: ["--items", 15, "--trials", 300]}
SMALL |= {n: ["--users", 30, "--items", 8] for n in (2, 4, 5)}
TERMS = ["单峰", "曲率", "桥接", "规范性", "预测多重性", "Rashomon集合", "低秩", "宽严", "奖励模型", "RLHF"]


class DefaultRuns(Case):
    @classmethod
    def setUpClass(cls):
        cls.text = default_runs()

    def test_each_runs_cleanly_within_80_columns(self):
        for n in self.text:
            self.assertEqual(len(re.findall(r"\nDemo \d: ", self.text[n])), len(lesson(n).LESSON.demos))
            self.assertLessEqual(max(map(cell_width, self.text[n].splitlines())), 80)
            self.assertTrue(self.text[n].rstrip().endswith(lesson(n).LESSON.example))
            self.assertNotIn("converge", self.text[n])

    def test_the_one_failure_is_the_claim_that_the_lectures_own_table_denies(self):
        failures = [x for text in self.text.values() for x in re.findall(r"\[FAILS\] (.*)", text)]
        self.assertEqual(len(failures), 1, failures)
        self.assertIn("Moderate users gain most", failures[0])

    def test_every_demo_asks_a_question_and_observes(self):
        for text in self.text.values():
            for demo in re.split(r"\nDemo \d: ", text)[1:]:
                self.assertIn("?", demo.split("=\n", 1)[1].split("\n  --")[0])
                self.assertIn(len(re.findall(r"\n\[(holds|FAILS)\]", demo)), (2, 3, 4), demo[:40])

    def test_lesson_03_has_the_lectures_digits(self):
        for line in [
            "concise 0.695 0.789 0.821 0.871 0.894",
            "moderate 0.710 0.719 0.724 0.792 0.818",
            "detailed 0.622 0.713 0.755 0.857 0.882",
            "24 20 lecture 20",
            "u = 0.58, estimated at 0.50",
            "0.00 0.01 0.51 0.01 0.25 0.18 0.49 0.37 0.50 0.54 0.47 0.67",
            "0.75 0.44 0.46 0.37 1.00 0.07 0.44 0.01",
        ]:
            self.assertIn(line, " ".join(self.text[3].split()))

    def test_a_demo_alone_prints_the_same(self):
        for n, demo in (1, 2), (2, 3), (4, 2), (6, 2), (7, 3):
            self.assertIn(run(n, "--demo", demo)[1].split("\n", 2)[2], self.text[n])


class Flags(Case):
    def test_both_languages_have_the_same_numbers_and_fit(self):
        ways = ["--json"], ["--json", "--lang", "zh"], ["--lang", "zh"]
        texts = outputs([n, *flags, *way] for n, flags in SMALL.items() for way in ways)
        for english, chinese, text in zip(map(parsed, texts[::3]), map(parsed, texts[1::3]), texts[2::3]):
            self.assertEqual(list(english), ["tables", "figures", "claims", "notices"])
            self.assertEqual(english["figures"], chinese["figures"])
            self.assertEqual([x["holds"] for x in english["claims"]], [x["holds"] for x in chinese["claims"]])
            self.assertLessEqual(max(map(cell_width, text.splitlines())), 80)
            self.assertIn("演示 1".encode("gbk"), text.encode("gbk"))
        everything = "".join("".join(texts[2::3]).split())
        self.assertEqual([term for term in TERMS if term not in everything], [])

    def test_the_locale_chooses_the_language(self):
        self.assertIn(
            "演示 1", process(5, "--demo", 1, LC_ALL="", LC_MESSAGES="", LANG="zh_CN.UTF-8").stdout.decode()
        )
        self.assertIn("Demo 1", process(5, "--demo", 1, "--lang=en", LC_ALL="zh_CN.UTF-8").stdout.decode())

    def test_a_principle_outside_its_conditions_is_no_failure(self):
        for n, flags, words in (
            (6, ["--majority-share", 0.5], "about equal size"),
            (7, ["--alpha", 0.2], "directions agree"),
        ):
            claims = results(n, "--demo", 1, *flags)["claims"]
            self.assertEqual([x["holds"] for x in claims], [True] * len(claims))
            self.assertIn(words, claims[0]["text"])

    def test_an_observation_that_fails_gives_no_reason_for_itself(self):
        failed = [
            x["text"] for x in results(2, "--demo", 1, "--l2", 100, *SMALL[2])["claims"] if not x["holds"]
        ]
        self.assertIn("erases the spare dimensions", failed[-1])
        self.assertNotIn("overfitting", failed[-1])

    def test_the_lecture_is_quoted_at_its_own_settings_only(self):
        self.assertIn("lecture 0.995", run(1, "--demo", 1, "--users", 300)[1])
        self.assertNotIn("lecture", run(1, "--demo", 1, "--users", 301)[1])
        self.assert_says(results(1, "--demo", 2, "--items", 5), "--items does not change demo 2")

    def test_the_ends_of_the_knobs(self):
        def knobs(n, end):
            for name, allowed, *_ in lesson(n).LESSON.flags:
                if isinstance(allowed, tuple) and name != "k":  # the sizes stay at their least, to be quick
                    yield f"--{name}={allowed[0 if name in ('users', 'items', 'trials') else end]}"

        for text in outputs([n, "--json", *knobs(n, end)] for n in SMALL for end in (0, 1)):
            self.assertTrue(parsed(text)["claims"])

    def test_bad_flags(self):
        for flags, word in [
            (["--demo", 9], "from 1 to 4"),
            (["--majority-share", "nan"], "from 0.5 to 1.0"),
            (["--users", "many"], "whole number"),
            (["--repeat", 0], "--repeat"),
            (["--colour"], "--colour"),
            (["--yes", 1], "needs --data"),
            (["--data", "x.csv", "--repeat", 3], "cannot go with --data"),
            (["--lang", "zh", "--seed"], "--seed 的用法不对"),
        ]:
            self.assert_refused(6, flags, word)

    def test_help_names_the_knobs(self):
        status, text, _ = run(6, "--help")
        self.assertEqual((status, "--majority-share" in text), (0, True))


class Repeat(Case):
    FLAGS = "--demo", 2, "--users", 90, "--seed", 4

    def test_sums_up_the_single_runs(self):
        found = json.loads(process(1, *self.FLAGS, "--repeat", 5, "--json").stdout)
        singles = [results(1, *self.FLAGS, "--seed", seed) for seed in range(4, 9)]
        for row in found["tables"]["figures"]:
            xs = sorted(single["figures"][row["figure"]] for single in singles)
            expected = [0.8 * xs[0] + 0.2 * xs[1], xs[2], 0.2 * xs[3] + 0.8 * xs[4]]
            self.assert_close([row["low"], row["median"], row["high"]], expected, 1e-12)
        for n, claim in enumerate(found["claims"]):
            self.assertEqual((claim["held"], claim["of"]), (sum(x["claims"][n]["holds"] for x in singles), 5))

    def test_a_sweep_is_the_single_runs_side_by_side(self):
        found = results(1, "--demo", 2, "--users", "90,300", "--repeat", 3)
        for users in 90, 300:
            singles = [
                results(1, "--demo", 2, "--users", users, "--seed", seed) for seed in range(1960, 1963)
            ]
            for row in (row for row in found["tables"]["sweep"] if row["value"] == users):
                self.assertEqual(
                    row["median"], sorted(single["figures"][row["figure"]] for single in singles)[1]
                )
            held = [claim["held"] for claim in found["claims"] if claim["value"] == users]
            self.assertEqual(held, [sum(x["claims"][n]["holds"] for x in singles) for n in range(2)])
        self.assertRegex(run(1, "--demo", 2, "--users", "90,300")[1], r"--users 90 +--users 300")
        self.assert_refused(1, ["--users", "90,300", "--items", "3,4"], "Only one knob")
        self.assert_refused(1, ["--demo", 2, "--items", "3,4"], "does not change")

    def test_the_number_of_cores_changes_nothing(self):
        for n, flags in (1, [*self.FLAGS, "--repeat", 4]), (3, SMALL[3]), (5, ["--data", "data/cems.csv"]):
            one, three = (run(n, *flags, "--lang", "zh", cores=cores) for cores in (1, 3))
            self.assertEqual(one, three)
            self.assertIn("成立" if n == 3 else "的", one[1])

    def test_a_very_large_file_gets_one_worker_which_changes_nothing(self):
        context = multiprocessing.get_context("spawn")
        large = mock.patch("factor_extras.work.VERY_LARGE", 0)
        with large, mock.patch.object(context, "Pool", wraps=context.Pool) as pool:
            frugal = run(4, "--data", ROOT / "data" / "cems.csv", cores=3)
        self.assertEqual(pool.call_args.args[0], 1)
        self.assertEqual(frugal, run(4, "--data", ROOT / "data" / "cems.csv"))

    def test_rows_reach_a_worker_whole_and_share_their_numbers(self):
        rows = Rows([(1000, 1, 1001, 0.5), (1000, 1001, 1, 1.0), (1, 0, 1001, 0.5)])
        arrived = pickle.loads(pickle.dumps(rows))
        self.assertEqual(repr(arrived), repr(rows))
        self.assertIs(arrived[0][0], arrived[1][0])
        self.assertIs(arrived[0][3], arrived[2][3])


class Surroundings(Case):
    def start(self, n, *flags, **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        return subprocess.Popen([sys.executable, script(n), *flags], cwd=ROOT, **pipes)

    def test_a_pipe_that_closes(self):
        with self.start(1) as child:
            child.stdout.readline()
            child.stdout.close()
            self.assertEqual((child.stderr.read(), child.wait()), (b"", 0))

    @unittest.skipIf(os.name == "nt", "needs process groups")
    def test_ctrl_c(self):
        def as_in_a_terminal():
            os.setsid()
            signal.signal(signal.SIGINT, signal.SIG_DFL)

        for flags in [], ["--repeat", "50"]:
            with self.start(2, *flags, preexec_fn=as_in_a_terminal) as child:
                while not child.stdout.readline().startswith(b"===" if flags else b"Script"):
                    self.assertIsNone(child.poll())
                os.killpg(child.pid, signal.SIGINT)
                self.assertEqual((child.communicate()[1], child.returncode), (b"", 130))

    @unittest.skipIf(os.name == "nt", "needs a pseudo-terminal")
    def test_progress_shows_on_a_terminal(self):
        screen, terminal = os.openpty()
        with self.start(2, "--users", "2000", "--lang", "en", stderr=terminal) as child:
            os.close(terminal)
            shown = os.read(screen, 100)
            child.kill()
        os.close(screen)
        self.assertRegex(shown, rb"\d+ s  Demo 1")

    def test_progress_says_how_far_a_step_and_its_fit_have_got(self):
        page, seen = Page(alone=True), []

        def halve(blocks):
            seen.append(page.how_far())
            return [[blocks[0][0] / 2]]

        def fit(start):  # its moves are 1/2, 1/4, … 1/2048
            return descend(halve, lambda blocks: blocks[0][0] ** 2, [[start]], 2**-11, momentum=False)

        with mock.patch.object(toy_world, "language", "en"):
            page.steps = 3
            page.begin("fitting", "拟合")
            page.spread(fit, [1.0, 1.0])
            self.assertEqual(page.how_far(), "step 1/3: fitting")
        self.assertRegex(seen[4], "^step 1/3: fitting .* 0/2  this part 30%$")
        self.assertRegex(seen[-1], " 1/2  this part 90%$")

    def test_legacy_code_pages(self):
        for encoding in "cp1252", "ascii", "gbk":
            done = process(7, "--demo", 1, "--lang", "zh", PYTHONIOENCODING=encoding)
            self.assertEqual((done.returncode, done.stderr), (0, b""))
        self.assertIn("演示 1", done.stdout.decode("gbk"))

    def test_the_hash_seed_changes_nothing(self):
        for n, flags in (7, lesson(7).LESSON.example.split()[1:]), (5, ["--data", "data/cems.csv"]):
            one, other = (process(n, *flags, "--json", PYTHONHASHSEED=x).stdout for x in "12")
            self.assertEqual(json.loads(one), json.loads(other))
            self.assertEqual(one, other)


class Printing(Case):
    def test_public_helpers(self):
        self.assertEqual(
            (pad("胃口", 6), pad("e\u0301", 3, "right"), pad("long", 2)), ("胃口  ", "  e\u0301", "long")
        )
        self.assertEqual([bar(x, 4) for x in (-1, 0.5, 9)], ["....", "##..", "####"])
        self.assertEqual(mean([1, 2, 6]), 3)

    def test_wrapping_fits_and_loses_nothing(self):
        rng = random.Random(0)
        for _ in range(300):
            text, width = "".join(rng.choices("ab  口味，。（）“”", k=60)), rng.randint(2, 30)
            lines = wrap(text, width)
            self.assertLessEqual(max(map(cell_width, lines)), width)
            self.assertEqual("".join(lines).replace(" ", ""), text.replace(" ", ""))

    def test_tables_line_up_in_chinese(self):
        lines = table_lines(["用户类型", "AUC"], [["喜欢简洁的人", 0.5], ["x", 12.25]])
        self.assertEqual(len(set(map(cell_width, lines))), 1)
