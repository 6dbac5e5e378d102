"""How a page looks. Every rule stays inside .report, so that a notebook around it keeps its own look."""

RULES = """
{ font: 16px/1.55 system-ui, sans-serif; color: #222; background: #fff;
  max-width: 46rem; margin: 0 auto; padding: 1rem; overflow-wrap: anywhere; }
h1 { font-size: 1.5rem; line-height: 1.25; margin: .5rem 0 1rem; }
h2 { font-size: 1.2rem; line-height: 1.3; margin-top: 2.4rem;
  border-bottom: 2px solid #0072b2; break-after: avoid; }
h3 { font-size: 1rem; margin-bottom: 0; break-after: avoid; }
pre { background: #f4f6f8; padding: .7rem; white-space: pre-wrap; font-size: .85rem; }
pre span { display: block; padding-left: 2em; text-indent: -2em; }
figure { margin: 1.2rem 0; }
.picture { break-inside: avoid; }
.listing figcaption { break-after: avoid; }
figcaption { font-size: .92rem; margin: .3rem 0; }
svg { max-width: 100%; height: auto; display: block; margin: 0 auto; }
table { border-collapse: collapse; margin: .3rem 0; font-size: .92em; font-variant-numeric: tabular-nums; }
th, td { padding: .2em .6em; text-align: right; overflow-wrap: normal; }
th { border-bottom: 1.5px solid #222; vertical-align: bottom; }
td { border-bottom: 1px solid #e3e3e3; white-space: nowrap; }
tr { break-inside: avoid; }
summary { cursor: pointer; font-size: .92rem; }
summary, a { color: #005a8d; }
tr .words { text-align: left; white-space: normal; }
.long { overflow-wrap: anywhere; min-width: 5em; }
.wide { overflow-x: auto; }
.figure { display: flex; justify-content: space-between; gap: 1rem;
  margin: 0; padding: .1rem .6rem; border-bottom: 1px solid #e3e3e3; }
.figure b { white-space: nowrap; }
.aside { color: #555; font-size: .92rem; font-weight: normal; margin: .3rem 0; }
.holds, .fails, .answer { border-left: 4px solid #0072b2; padding-left: .7rem; }
.fails { border-color: #d55e00; }
.answer { background: #eef6fb; padding: .7rem; }
.answer strong { display: block; font-size: 1.15rem; line-height: 1.35; margin-bottom: .4rem; }
dl { display: grid; grid-template-columns: max-content 1fr; gap: .3rem 1rem; margin: 0; }
dt { font-weight: bold; }
dd { margin: 0; }
ul { margin: 0; padding-left: 1.2rem; }
"""
ON_A_PHONE = """
{ padding: .7rem; }
.wide, pre { font-size: .78rem; }
th, td { padding: .2rem; }
dl { display: block; }
dt { margin-top: .4rem; }
"""
ON_PAPER = """
{ font-size: 11pt; }
svg { max-height: 11cm; }
"""


def scoped(rules: str) -> str:
    parts = (rule.partition("{") for rule in rules.split("}")[:-1])
    return "\n".join(
        ", ".join(f".report {one.strip()}" for one in names.split(",")) + f" {{{body}}}"
        for names, _, body in parts
    )


STYLE = f"""{scoped(RULES)}
@media (max-width: 480px) {{ {scoped(ON_A_PHONE)} }}
@media print {{ {scoped(ON_PAPER)} }}"""
