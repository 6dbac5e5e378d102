"""The manual: its map is whole, and its links lead somewhere."""

import re

from tests.simulate_example import example
from tests.support import ROOT, Case, handed_to_run

READMES = ROOT / "README.md", ROOT / "docs" / "README.zh.md"
PAGES = [ROOT / "README.md", ROOT / "data" / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, kind):
    return re.findall(rf"```{kind}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


class Manual(Case):
    def test_the_map_names_every_file_and_folder(self):
        for page in READMES:
            for path in [*ROOT.glob("*.py"), *(x.parent for x in ROOT.glob("factor_extras/*/__init__.py"))]:
                self.assertIn(path.name, page.read_text(encoding="utf-8"))

    def test_links_and_example_files_exist(self):
        for page in PAGES:
            for target in re.findall(r"\]\(([^):#]+)\)", page.read_text(encoding="utf-8")):
                self.assertTrue((page.parent / target).exists(), f"{page.name}: {target}")
        for n in range(1, 8):
            for word in handed_to_run(n).example.split():
                self.assertTrue(word.startswith("--") or (ROOT / word).exists(), word)

    def test_the_simulated_files_are_what_their_script_writes(self):
        for name, text in example().items():
            self.assertEqual((ROOT / "data" / name).read_text(), text)
