"""The flags, and which demos they run."""

import re

from factor_extras.command.worlds import all_demos
from tests.support import Case, handed_to_run, process, results, run


class Flags(Case):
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
            self.assertIn(words, " ".join(x["text"] for x in claims))

    def test_an_observation_that_fails_gives_no_reason_for_itself(self):
        failed = [
            x["text"]
            for x in results(2, "--demo", 1, "--l2", 100, "--users", 30, "--items", 8)["claims"]
            if not x["holds"]
        ]
        self.assertIn("erases the spare dimensions", failed[-1])
        self.assertNotIn("overfitting", failed[-1])

    def test_the_lecture_is_quoted_at_its_own_settings_only(self):
        self.assertIn("lecture 0.995", run(1, "--demo", 1, "--users", 300)[1])
        self.assertNotIn("lecture", run(1, "--demo", 1, "--users", 301)[1])
        self.assert_says(results(1, "--demo", 2, "--items", 5), "--items", "2")

    def test_bad_flags(self):
        for flags, word in [
            (["--demo", 9], "from 1 to 4, or all"),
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

    def test_the_lectures_demos_run_unless_all_are_asked_for(self):
        for flags, demos, menu in (
            ([], "12", True),
            (["--demo", "all"], "1234", False),
            (["--demo", 4], "4", False),
        ):
            text = run(6, "--users", 90, *flags)[1]
            self.assertEqual(("".join(re.findall(r"\nDemo (\d)", text)), "--demo 3 " in text), (demos, menu))

    def test_the_menu_lists_every_further_demo(self):
        for n in range(1, 8):
            handed = handed_to_run(n)
            self.assertEqual(len(all_demos(handed)), len(handed.demos) + len(handed.further))

    def test_a_demo_alone_prints_the_same(self):
        for n, demo in (1, 2), (6, 2), (7, 3):
            self.assertIn(run(n, "--demo", demo)[1].split("\n", 2)[2], run(n)[1])

    def test_the_folder_is_loaded_only_for_a_flag(self):
        for flags, loaded in (["--lang", "zh"], False), (["--seed", 1], True):
            imports = process(1, *flags, PYTHONPROFILEIMPORTTIME="1").stderr
            self.assertEqual(b"factor_extras" in imports, loaded)
