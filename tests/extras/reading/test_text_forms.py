"""The form of a column of texts, and which part of each cell is the answer."""

import csv
import io
import json
import random
import warnings

from factor_extras.reading.measures import measure_text
from factor_extras.reading.nested import value_of
from real_world import read_comparisons, report
from tests.extras.reading.cases import Advice
from tests.support import counts_read
from tests.support import CASES, Case, column, results
from tests.text_worlds import as_jsonl, talk


def records(name):
    return [json.loads(line) for line in (CASES / name).read_text(encoding="utf-8").splitlines()]


def read(source, **flags):
    return read_comparisons(source, **flags) if isinstance(source, list) else read_comparisons(CASES / source)


def choices(data):
    """The features of each row's chosen text, and of its rejected one."""
    features = list(zip(*data.texts.features.values()))
    return sorted(
        (features[j], features[k]) if y else (features[k], features[j]) for _, j, k, y in data.duels
    )


def expected(pairs):
    return sorted(tuple(tuple(measure_text(text).features().values()) for text in pair) for pair in pairs)


def written(rows, separator=",", spelling=str):
    text = io.StringIO()
    cells = ([x if isinstance(x, (str, int)) else spelling(x) for x in row.values()] for row in rows)
    csv.writer(text, delimiter=separator).writerows([list(rows[0]), *cells])
    return text.getvalue()


class Cases(Case):
    def test_the_shorter_answer_wins_whatever_else_the_cells_hold(self):
        names = "control mixed_forms tool_role tool_call_no_content json_answers transcripts output_text"
        for name in [*(f"{x}.jsonl" for x in [*names.split(), "second_turn"]), "tab_in_text.tsv"]:
            with self.subTest(name):
                found = results(5, "--data", CASES / name)
                self.assertAlmostEqual(found["figures"]["longer_accuracy"], 0.2)
                self.assertEqual(counts_read(found)[0], 40)

    def test_the_account_has_each_columns_form_and_median_length(self):
        rows = [{"chosen": talk(f"Q{n}?", "a" * n), "rejected": "b" * (n + 10)} for n in (1, 2, 30)]
        account = " ".join(read(rows).account.sentences)
        self.assertRegex(account, r"chosen\D+messages\D+2 .*rejected\D+plain\D+12 ")

    def test_a_list_of_alternatives_gives_a_pair_for_each(self):
        rows = records("best_of_four.jsonl")
        pairs = expected((row["chosen"][0], text) for row in rows for text in row["rejected"])
        for source in rows, [{"chosen": row["chosen"][0], "rejected": row["rejected"]} for row in rows]:
            data = read(source)
            self.assertEqual((choices(data), len(data.duels), len(set(data.prompts))), (pairs, 135, 45))

    def test_wrapped_messages_show_their_lists(self):
        weights = {x["feature"]: x for x in report(5, CASES / "wrapped_messages.jsonl").tables["weights"]}
        self.assertGreater(weights["lists"]["low"], 0)
        self.assertLess(weights["length"]["low"] * weights["length"]["high"], 0)

    def test_arrays_that_pandas_printed_are_lists(self):
        self.assertEqual(read("parts.csv"), read("parts.jsonl"))

    def test_a_shared_fence_is_no_prompt(self):
        rows = records("fenced.jsonl")
        whole = expected((row["chosen"], row["rejected"]) for row in rows)
        for prompt in lambda row: {}, lambda row: {"prompt": row["prompt"]}, lambda row: {"prompt": 7}:
            source = [{"chosen": row["chosen"], "rejected": row["rejected"], **prompt(row)} for row in rows]
            self.assertEqual(choices(read(source)), whole)

    def test_an_opening_that_every_answer_has_is_no_prompt(self):
        named = read_comparisons(CASES / "stock_opening.jsonl", "prompt=instruction")
        self.assertEqual(read("stock_opening.jsonl"), named)
        unnamed = read_comparisons(CASES / "stock_opening.jsonl", "prompt=")
        self.assertEqual(
            (choices(unnamed), len(set(unnamed.prompts))), (choices(named), len(set(named.prompts)))
        )

    def test_transcripts_among_bare_answers(self):
        rows = records("some_openings.jsonl")
        bare = [{key: text.rpartition("Assistant: ")[2] for key, text in row.items()} for row in rows]
        self.assertEqual(read(rows), read(bare))
        self.assertEqual(read(rows[:12] + bare[12:]), read(bare))

    def test_a_text_that_looks_like_python_is_read_quietly(self):
        for text in "['\\d+'] matches digits", "['a']" + "+1" * 200_000, "['a'" + ", 'a'" * 10**5 + "]":
            rows = [*records("syntax_warning.jsonl"), {"chosen": text, "rejected": "no"}]
            with warnings.catch_warnings():
                warnings.simplefilter("error")
                for source in rows, self.write(written(rows)):
                    self.assertIn(len(text), read_comparisons(source).texts.lengths)


class Turns(Advice):
    def rows(self, turns, **more):
        """The first answers have 1 and 2 characters, and the second 10 and 20."""
        sides = {
            f"conversation_{x}": talk("Q?", x * n) + talk("And?", x * 10 * n) for x, n in zip("ab", (1, 2))
        }
        return [{**sides, "winner": "a", "turn": turn, **more} for turn in turns]

    def test_mt_bench_names_one_turn_and_arena_counts_them(self):
        self.assertEqual(sorted(read(self.rows([1, 2])).texts.lengths), [1, 2, 10, 20])
        self.assertEqual(sorted(read(self.rows([2, 2], anony=True)).texts.lengths), [13, 24])

    def test_a_turn_that_could_be_either_is_a_question(self):
        path = self.write(as_jsonl(self.rows([2, 2])), "a.jsonl")
        lengths = [sorted(read_comparisons(path, way).texts.lengths) for _, way in self.advice(5, path)]
        self.assertEqual(lengths, [[10, 20], [13, 24]])


class Faults(Advice):
    rows = [{"chosen": talk(f"Q{n}?", "a" * n), "rejected": talk(f"Q{n}?", "b")} for n in range(1, 300)]

    def test_a_cell_that_does_not_fit_its_column_is_refused_with_its_line(self):
        plain = [{"chosen": f"an answer of {n}", "rejected": f"one more of {n}"} for n in range(299)]
        odd_part = [{"role": "assistant", "content": [{"type": "poem", "text": "x"}]}]
        cut = str(self.rows[0]["chosen"])[:-9]
        for rows, cell in [
            *((self.rows, x) for x in ("plain", cut, ["a"], [{"text": "a"}], [{"role": "bot"}], odd_part)),
            (plain, talk("Q?", "a")),
        ]:
            for n in 2, 250:
                changed = [*rows[:n], {**rows[n], "rejected": cell}, *rows[n + 1 :]]
                for path, line in (
                    (self.write(as_jsonl(changed), "a.jsonl"), 1),
                    (self.write(written(changed)), 2),
                ):
                    self.assert_refused(5, ["--data", path], f"line {n + line}:", "rejected")

    def test_an_unknown_speaker_is_a_question(self):
        critic = {"role": "critic", "content": "c" * 500}
        path = self.write(as_jsonl({**x, "chosen": [*x["chosen"], critic]} for x in self.rows), "a.jsonl")
        ways = self.advice(5, path)
        self.assertEqual([max(read_comparisons(path, way).texts.lengths) for _, way in ways], [500, 299])

    def test_lists_that_could_be_turns_or_alternatives_are_refused(self):
        row = {"prompt": "Why so?", "chosen": ["a", "bb"], "rejected": ["ccc", "dddd"]}
        self.assertRaisesRegex(ValueError, "alternative", read, [row])
        self.assertEqual(sorted(read([row | {"prompt": ["Why?", "And?"]}]).texts.lengths), [5, 9])

    def test_faults_in_the_texts_do_not_stop_a_study_of_the_models(self):
        models = [{**x, "chosen_model": "oak", "rejected_model": "elm"} for x in self.rows]
        self.assertEqual(read([*models, {**models[0], "chosen": ["a"]}]).items, ["elm", "oak"])

    def test_a_tsv_file_that_reads_both_ways_is_refused(self):
        path = self.write('chosen\trejected\na\t"b\nc\td"\n', "a.tsv")
        self.assert_refused(5, ["--data", path], "line 3", "CSV or JSONL")


AWKWARD = [
    *[
        "\t",
        "\n\tif x:\n\t\tpass",
        '"',
        '" ,',
        '"" ;',
        "'",
        "\\",
        "\\d",
        ",",
        "\r\n",
        "\n\n",
        "中文",
        "🙂",
        "None",
    ],
    *[
        '{"text": "a"}',
        '["a", "b"]',
        "['a']",
        '{"role": "cook"}',
        "\n```python\n# a\n```",
        "```",
        "\n# Title",
    ],
    *["\n- item", "**bold**", " Human: hi", "\nUser: hi", "array([", "}\n {", "<think>\n"],
]


def said(text, kind="text"):
    return [{"role": "assistant", "content": [{"type": kind, "text": text}]}]


def with_tools(prompt, text):
    asked, answer = talk(prompt, text)
    call = {"role": "assistant", "tool_calls": [{"name": "search"}]}
    return [
        {"role": "developer", "content": "Be kind."},
        asked,
        call,
        {"role": "tool", "content": "x"},
        answer,
    ]


CELLS = {  # with whether the file also has a column of prompts
    "strings": (lambda prompt, text: text, True),
    "after the prompt": ("{} {}".format, True),
    "hh-rlhf": ("\n\nHuman: {}\n\nAssistant: {}".format, False),
    "ChatML": ("<|im_start|>user\n{}<|im_end|>\n<|im_start|>assistant\n{}<|im_end|>".format, False),
    "Llama 2": ("<s>[INST] {} [/INST] {} </s>".format, False),
    "conversations": (talk, False),
    "UltraFeedback": (talk, True),
    "ShareGPT": (lambda prompt, text: {"from": "gpt", "value": text}, True),
    "wrapped": (lambda *x: {"messages": talk(*x)}, False),
    "parts": (lambda prompt, text: said(text, "output_text"), True),
    "tools": (with_tools, False),
    "lists": (lambda prompt, text: [text], True),
}


class EveryForm(Case):
    def sources(self, rows):
        yield "rows", rows
        yield "jsonl", self.write(as_jsonl(rows), "a.jsonl")
        for separator in ",;\t":
            for spelling in str, json.dumps:
                yield f"{separator} {spelling}", self.write(written(rows, separator, spelling))

    def test_awkward_texts_are_measured_alike_in_every_form_and_file(self):
        for seed in range(3):
            rng = random.Random(seed)
            pieces = (
                [*rng.choices(AWKWARD, k=rng.randint(0, 5)), "word " * rng.randint(1, 60)] for _ in range(60)
            )
            texts = ["".join(rng.sample(own, len(own))) + str(n) for n, own in enumerate(pieces)]
            pairs = list(zip(texts[::2], texts[1::2]))
            mixed = [(rng.choice(list(CELLS)), rng.choice(list(CELLS))) for _ in range(8)]
            for forms in [(form, form) for form in CELLS] + mixed:
                (first, asks), (second, asks_too) = (CELLS[form] for form in forms)
                rows = []
                for n, (a, b) in enumerate(pairs):
                    prompt = f"Question {n}?"
                    rows.append({"prompt": prompt} if asks or asks_too else {})
                    rows[-1] |= {"chosen": first(prompt, a), "rejected": second(prompt, b)}
                for kind, source in self.sources(rows):
                    with self.subTest(seed=seed, forms=forms, kind=kind):
                        data = read_comparisons(source)
                        self.assertEqual(choices(data), expected(pairs))
                        self.assertEqual(len(set(data.prompts)), len(pairs))

    def test_arenas_lists_have_an_entry_for_each_turn_also_as_strings_in_a_frame(self):
        cells = {"prompt": ["Why?", "And?"], "response_a": ["- a", "- b"], "response_b": ["c", None]}
        row = {key: json.dumps(x) for key, x in cells.items()} | {"winner": "a"}
        for _, source in self.sources([row] * 2):
            self.assertEqual(choices(read_comparisons(source)), expected([("- a\n\n- b", "c")] * 2))

    def test_pythons_spelling_of_any_value_is_read_back(self):
        rng = random.Random(0)
        for _ in range(300):
            texts = [
                "".join(rng.choices([*AWKWARD, "\x07", "é", "\u2028", "\U000e0001"], k=4)) for _ in "abc"
            ]
            value = [{texts[0]: [texts[1], None, True, -1.5]}, texts[2]]
            self.assertEqual(value_of(repr(value)), value)
        self.assertEqual(value_of("['a' None\n 'b']"), ["a", None, "b"])

    def test_numbers_go_with_every_pair_of_their_row(self):
        rows = [row | {"n_a": n % 3, "n_b": 1} for n, row in enumerate(records("best_of_four.jsonl"))]
        found = results(5, "--data", self.write(as_jsonl(rows), "a.jsonl"), "--columns", "numbers=n_a+n_b")
        self.assertIn("n", column(found, "weights", "weight", "feature"))
