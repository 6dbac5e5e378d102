"""--features and --groups."""

from factor_extras.reading.second_files import read_item_numbers
from factor_extras.reading.table import Source
from real_world import read_responses
from tests.extras.reading.cases import Advice, case, read
from tests.support import CASES, ROOT, as_csv, column, results


class SecondFiles(Advice):
    def test_features_are_read_with_either_decimal_mark(self):
        english = 'item,x,y,z\na,2.125,"-1,200.5",yes\nb,0.5,"3,000",no\nc,1,,1\n'
        german = "item;x;y;z\na;2,125;-1.200,5;yes\nb;0,5;3.000;no\nc;1;;1\n"
        right = {"x": {0: 2.125, 1: 0.5, 2: 1}, "y": {0: -1200.5, 1: 3000}, "z": {0: 1, 1: 0, 2: 1}}
        for text in english, german:
            self.assertEqual(read_item_numbers(Source(self.write(text)), "abc")[0], right)

    def test_a_bad_features_file_is_refused_with_its_cause(self):
        data = ["--data", ROOT / "data" / "cems.csv", "--features"]
        self.assert_refused(5, [*data, self.write("item,x\nOslo,1\n")], "none is there", "London")
        self.assert_refused(5, [*data, self.write("item,x\nParis,1\nParis,2\n")], "Paris twice")
        self.assert_refused(5, [*data, self.write("item,x\nParis,1\nLondon,2\nMilano,3o\n")], "'3o'")

    def test_groups_of_other_people_are_refused(self):
        flags = ["--data", ROOT / "data" / "cems.csv", "--groups", self.write("user,group\nnobody,a\n")]
        self.assert_refused(5, flags, "p001")

    def test_groups_join_on_the_datas_own_column(self):
        members = CASES / "voteview_members.csv"
        party = {row[2]: row[4] for row in (line.split(",") for line in members.read_text().splitlines())}
        for text in members.read_text(), members.read_text().replace(",XX", ".0,XX"):
            data = read("voteview_int_votes.csv", groups=self.write(text), columns="group=party_code")
            self.assertEqual(data.groups, [party[user] for user in data.users])
        self.assertIn("user = icpsr", " ".join(data.account.sentences))

    def test_groups_under_any_titles_and_in_any_order(self):
        data = self.write("rater,item,response\nAnn,x,1\n007,y,0\nCy,x,0\n")
        for text in [
            "side,who\nstudent,ANN\nteacher,'007\n",
            ",who,side\n0,Ann,student\n1,007,teacher\n2,,x\n",
            "Class list,2024\nuser,group\nAnn,student\n007,teacher\n",
            "user,rater,group\nCy,Ann,student\nAnn,007,teacher\n",
        ]:
            self.assertEqual(read_responses(data, groups=self.write(text)).groups, ["teacher", "student", ""])

    def test_a_header_of_two_rows(self):
        found = case(2, "films.csv", "--features", CASES / "features_two_rows.csv")
        self.assertEqual(set(column(found, "alignment", "r", "feature")), {"length", "budget"})
        self.assert_says(found, "features_two_rows.csv", "length+budget")
        unknown = (CASES / "features_two_rows.csv").read_text().replace("item", "Titel")
        self.assertEqual(
            list(read_item_numbers(Source(self.write(unknown)), ["Alien"])[0]), ["length", "budget"]
        )


class FeatureLists(Advice):
    def weights(self, data, features, *flags):
        figures = case(7, data, "--features", features, *flags)["figures"]
        return [figures[name] for name in ("theta", "alpha", "beta")]

    def test_a_zero_means_absent(self):
        right, bits = [0.732, 0.589, 0.175], CASES / "bits_long_partial.csv"
        self.assert_close(self.weights("judgments.csv", bits), right, 1e-3)
        renamed = self.write(bits.read_text().replace("value", "vorhanden"))
        flags = self.advice(7, CASES / "judgments.csv", "--features", renamed)[0]
        self.assert_close(self.weights("judgments.csv", renamed, *flags), right, 1e-3)

    def test_a_value_may_be_part_of_the_name(self):
        rows = [(f"x{j}", part, "rgb"[j // n % 3]) for j in range(30) for part, n in (("top", 1), ("hem", 3))]
        tags = self.write(as_csv("item,attribute,value", rows))
        flags = self.advice(7, CASES / "judgments.csv", "--features", tags)[0]
        found = case(7, "judgments.csv", "--features", tags, *flags)
        self.assertLess({"top-r", "hem-r"}, set(column(found, "weights", "weight", "feature")))

    def test_an_item_may_have_no_features(self):
        tags = CASES / "empty_item_tags.csv"
        self.assert_close(self.weights("empty_item.csv", tags), [0.768, 0.627, 0.223], 1e-3)
        with_itself = self.write((CASES / "empty_item.csv").read_text() + "x0,x0,1\n")
        self.assert_says(results(7, "--data", with_itself, "--features", tags), "features", "x0")
