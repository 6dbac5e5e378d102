"""--features and --groups."""

from factor_extras.reading.second_files import read_item_numbers
from factor_extras.reading.table import Source
from tests.support import ROOT, Case


class SecondFiles(Case):
    def test_features_are_read_with_either_decimal_mark(self):
        english = 'item,x,y,z\na,2.125,"-1,200.5",yes\nb,0.5,"3,000",no\nc,1,,1\n'
        german = "item;x;y;z\na;2,125;-1.200,5;yes\nb;0,5;3.000;no\nc;1;;1\n"
        right = {"x": {0: 2.125, 1: 0.5, 2: 1}, "y": {0: -1200.5, 1: 3000}, "z": {0: 1, 1: 0, 2: 1}}
        for text in english, german:
            self.assertEqual(read_item_numbers(Source(self.write(text)), "abc"), (right, []))

    def test_a_bad_features_file_is_refused_with_its_cause(self):
        data = ["--data", ROOT / "data" / "cems.csv", "--features"]
        self.assert_refused(5, [*data, self.write("item,x\nOslo,1\n")], "none is there", "London")
        self.assert_refused(5, [*data, self.write("item,x\nParis,1\nParis,2\n")], "Paris twice")
        self.assert_refused(5, [*data, self.write("item,x\nParis,1\nLondon,2\nMilano,3o\n")], "'3o'")

    def test_groups_of_other_people_are_refused(self):
        flags = ["--data", ROOT / "data" / "cems.csv", "--groups", self.write("user,group\nnobody,a\n")]
        self.assert_refused(5, flags, "p001")
