"""Pairs of texts: their forms, what is measured, and when they are names after all."""

import csv
import gc
import io
import json
import math
import random
import tracemalloc

from factor_extras.reading.measures import measure_text
from real_world import read_comparisons
from tests.support import CASES, Case, as_csv
from tests.text_worlds import FORMS, a_text, as_jsonl, talk, text_pairs, usual


def gaps(data):
    """Each row's user, and what the chosen text has more of."""
    features = data.texts.features.values()
    return sorted(
        (i, *(round((x[j] - x[k]) * (2 * y - 1), 9) for x in features)) for i, j, k, y in data.duels
    )


def quoted_csv(rows):
    """As pandas writes it, with Python's own spelling of a list."""
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]))
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


class Measuring(Case):
    def test_planted_marks_are_counted(self):
        rng = random.Random(0)
        for text, planted in (a_text(rng) for _ in range(50)):
            found = measure_text(f"  {text}\n").features()
            self.assertEqual({name: found[name] for name in planted}, planted)

    def test_what_only_looks_like_a_mark_is_not_one(self):
        found = measure_text("#1 fan\n-5 degrees\n2 ** 3 ** 4\n3.14 is pi\n```\n# no\n- no\n```")
        self.assertEqual(found[2:], (0, 0, 0, 1))
        self.assertEqual(measure_text("1. a\n  2) b\n3、丙\n* d").lists, 4)
        self.assertEqual([measure_text(x).features()["empty"] for x in (" \n", "a")], [1, 0])


class Forms(Case):
    rows = text_pairs(random.Random(0), usual, users=4, m=10, typical=150)

    def test_every_form_gives_the_same_rows_in_json_in_csv_and_from_a_program(self):
        plain = read_comparisons(self.rows)
        for name, form in FORMS.items():
            rows = [form(n, row) for n, row in enumerate(self.rows)]
            files = self.write(as_jsonl(rows), "a.jsonl"), self.write(json.dumps(rows), "a.json")
            for source in rows, *files, self.write(quoted_csv(rows)):
                with self.subTest(name):
                    data = read_comparisons(source)
                    self.assertEqual(gaps(data), gaps(plain))
                    self.assertEqual(len(set(data.prompts)), 40)

    def test_the_order_of_the_rows_changes_nothing(self):
        self.assertEqual(read_comparisons(self.rows), read_comparisons(self.rows[::-1]))

    def test_only_what_follows_the_shared_turns_is_measured(self):
        opening = talk("Hello?", "A long reply that both share.") + talk("And?", "")[:1]
        row = {
            x: [*opening, {"role": "assistant", "content": text}]
            for x, text in (("chosen", "abc"), ("rejected", None))
        }
        self.assertEqual(sorted(read_comparisons([row] * 2, columns="chosen=chosen").texts.lengths), [0, 3])

    def test_an_opening_that_few_pairs_share_is_part_of_the_answers(self):
        extra = {**self.rows[0], "chosen": "Sure!\n" + "a" * 5000, "rejected": "Sure!\nb"}
        self.assertEqual(max(read_comparisons([*self.rows, extra]).texts.lengths), 5006)

    def test_a_text_that_only_starts_like_messages_is_a_text(self):
        for text in '{"a": ' + "[" * 5000, "[{'a': " + "-" * 9000 + "1}]", '{"name": "Ada", "age": 36}':
            data = read_comparisons([{"chosen": text, "rejected": "x" * 300}])
            self.assertIn(len(text), data.texts.lengths)

    def test_messages_in_objects_and_an_empty_text(self):
        self.assertEqual(len(read_comparisons(CASES / "nested_pairs.json").items), 6)
        for blank in "", None, math.nan:
            data = read_comparisons([*self.rows, {**self.rows[0], "rejected": blank}])
            self.assertEqual((len(data.duels), sum(data.texts.features["empty"])), (41, 1))

    def test_numbers_count_only_if_they_are_named(self):
        rows = [row | {"score_chosen": n + 1, "score_rejected": n % 3} for n, row in enumerate(self.rows)]
        self.assertNotIn("score", read_comparisons(rows).texts.features)
        data = read_comparisons(rows, columns={"numbers": "score_chosen+score_rejected"})
        self.assertEqual(sorted(row[-1] for row in gaps(data)), sorted(n + 1 - n % 3 for n in range(40)))
        for wish, words in ("score_chosen", "two columns"), ("score_chosen+prompt", "not a number"):
            self.assertRaisesRegex(ValueError, words, read_comparisons, rows, columns={"numbers": wish})


class NamesOrTexts(Case):
    def test_short_names_that_recur_are_items_unless_the_columns_say_otherwise(self):
        rng, titles = random.Random(0), [f"The Tale of  the {x}" for x in "ABCDEF"]
        rows = [(f"q{n}", *rng.sample(titles, 2)) for n in range(30)]
        path = self.write(as_csv("prompt,chosen,rejected", rows))
        data = read_comparisons(path)
        self.assertEqual((data.texts, data), (None, read_comparisons(path, "winner=chosen,loser=rejected")))
        self.assertEqual(data.items[0], "The Tale of the A")
        self.assertIsNotNone(read_comparisons(path, "chosen=chosen,rejected=rejected").texts)
        sides = self.write(as_csv("prompt,response_a,response_b,winner", [(*row, "a") for row in rows]))
        self.assertEqual(read_comparisons(sides).duels, data.duels)

    def test_short_chinese_answers_are_texts(self):
        rows = [{"问题": n, "选中": f"今天很好{n}", "拒绝": f"我不知道{n}啊"} for n in range(30)]
        self.assertIsNotNone(read_comparisons(rows).texts)

    def test_ids_that_never_recur_are_no_texts(self):
        self.assertIsNone(
            read_comparisons([{"chosen": f"a{n}", "rejected": f"b{n}"} for n in range(30)]).texts
        )

    def test_the_accounts_way_out_makes_texts_items(self):
        account = read_comparisons(CASES / "text_pairs.jsonl").account.sentences
        self.assertIn('--columns "winner=chosen,loser=rejected"', " ".join(account))
        data = read_comparisons(CASES / "text_pairs.jsonl", "winner=chosen,loser=rejected")
        self.assertEqual((data.texts, len(data.items)), (None, 600))


class Memory(Case):
    def test_a_text_is_let_go_once_it_is_measured(self):
        rows = [{"chosen": f"{n} " + "a" * 4000, "rejected": f"{n} " + "b" * 6000} for n in range(2000)]
        for path in self.write(as_jsonl(rows), "a.jsonl"), self.write(quoted_csv(rows)):
            gc.collect()
            tracemalloc.start()
            read_comparisons(path)
            _, peak = tracemalloc.get_traced_memory()
            tracemalloc.stop()
            self.assertLess(peak, 10 * 10**6)  # half of the texts' size
