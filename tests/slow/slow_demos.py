"""Every demo in both languages, and at the ends of its knobs."""

import re

from factor_extras.command.options import options_of
from tests.support import Case, copy_of_the_nine, handed_to_run, outputs, parsed
from toy_world import cell_width

TERMS = ["单峰", "曲率", "桥接", "规范性", "预测多重性", "Rashomon集合", "低秩", "宽严", "奖励模型", "RLHF"]

SMALL = {1: ["--users", 200], 3: ["--users", 30], 6: ["--users", 60], 7: ["--items", 15, "--trials", 300]}
SMALL |= {n: ["--users", 30, "--items", 8] for n in (2, 4, 5)}


class Everything(Case):
    @classmethod
    def setUpClass(cls):
        cls.text = dict(enumerate(outputs([n, "--demo", "all"] for n in range(1, 8)), 1))

    def test_the_one_failure_is_the_claim_that_the_lectures_own_table_denies(self):
        failures = [x for text in self.text.values() for x in re.findall(r"\[FAILS\] (.*)", text)]
        self.assertEqual(len(failures), 1, failures)
        self.assertIn("Moderate users gain most", failures[0])

    def test_every_demo_asks_a_question_and_observes(self):
        for text in self.text.values():
            for demo in re.split(r"\nDemo \d: ", text)[1:]:
                self.assertIn("?", demo.split("=\n", 1)[1].split("\n  --")[0])
                self.assertIn(len(re.findall(r"\n\[(holds|FAILS)\]", demo)), (2, 3, 4), demo[:40])

    def test_the_nine_files_alone_print_the_same_chinese(self):
        alone = outputs([[n, "--lang", "zh"] for n in range(1, 8)], copy_of_the_nine(self.empty_folder()))
        self.assertEqual(
            alone, outputs([n, "--lang", "zh", "--seed", handed_to_run(n).seed] for n in range(1, 8))
        )

    def test_both_languages_have_the_same_numbers_and_fit(self):
        ways = ["--json"], ["--json", "--lang", "zh"], ["--lang", "zh"]
        texts = outputs([n, "--demo", "all", *flags, *way] for n, flags in SMALL.items() for way in ways)
        for english, chinese, text in zip(map(parsed, texts[::3]), map(parsed, texts[1::3]), texts[2::3]):
            self.assertEqual(list(english), ["tables", "figures", "claims", "notices"])
            self.assertEqual(english["figures"], chinese["figures"])
            self.assertEqual([x["holds"] for x in english["claims"]], [x["holds"] for x in chinese["claims"]])
            self.assertLessEqual(max(map(cell_width, text.splitlines())), 80)
            self.assertIn("演示 1".encode("gbk"), text.encode("gbk"))
        everything = "".join("".join(texts[2::3]).split())
        self.assertEqual([term for term in TERMS if term not in everything], [])

    def test_the_ends_of_the_knobs(self):
        def knobs(n, end):
            for name, allowed, *_ in options_of(handed_to_run(n)).knobs:
                # The sizes stay at their least, to be quick.
                yield f"--{name}={allowed[0 if name in ('users', 'items', 'trials') else end]}"

        for text in outputs([n, "--demo", "all", "--json", *knobs(n, end)] for n in SMALL for end in (0, 1)):
            self.assertTrue(parsed(text)["claims"])
