"""The weights of texts, against statsmodels."""

import gzip
import json

from real_world import report
from tests.extras.reports.slow_reward_model import weights
from tests.support import SHARED, Case, needs_shared


@needs_shared
class Reference(Case):
    def test_llmfao_against_statsmodels(self):
        theirs = json.loads((SHARED / "reference" / "llmfao_texts.json").read_text())
        with gzip.open(SHARED / "outside-data" / "llmfao_texts.jsonl.gz", "rt", encoding="utf-8") as file:
            rows = [json.loads(line) for line in file]
        for name in "line", "parabola", "parabola_and_empty":
            result = report(5, rows, measures=list(theirs[name]["weight"]), k=1, l2=10)
            self.assert_close(weights(result), theirs[name]["weight"], 1e-3)
            for key in "se_by_user", "se_by_prompt":
                self.assert_close(weights(result, key, "weight_errors"), theirs[name][key], 1e-3)
            self.assert_close(weights(result, "se"), theirs[name]["se_by_prompt"], 1e-3)
        self.assertNotIn("best_length", result.figures)
        result = report(5, rows, measures="length,length_squared", columns="user=")
        self.assert_close(weights(result, "weight_adjusted"), theirs["models_and_parabola"]["weight"], 1e-3)
        scores = {row["item"]: row["score_adjusted"] for row in result.tables["items"]}
        self.assert_close(scores, theirs["models_and_parabola"]["score"], 1e-3)
