"""Everything that goes beyond the lecture. A script loads this folder only when a flag asks for it.

    command/    the flags, and what they ask for: one world, many worlds, or a report, also from a notebook
    demos/      the further demos, in a module for each script
    exercises/  the functions of --exercise, likewise, and their checker
    quiz/       the questions of --quiz, likewise

A person's file flows one way, and no step imports from a later one:

    reading/    a file → responses, comparisons or similarities, and an account of what was read
    methods/    mathematics. It prints nothing, and returns records
    reports/    a module for each script, which puts those records on a page
    output/     a page → JSON, HTML, SVG and a saved folder

Beside those are what several of them need:

    blocks.py   what a report or a sweep puts on a page, beyond the blocks of toy_world.py
    links.py    the sets of items that rows link
    parallel.py what a method needs in order to use other cores
    scripts.py  the way to the numbered scripts' own estimators
    wording.py  errors, lists and the titles of columns
    work.py     a run's steps and jobs
    workers.py  the processes that do those jobs
"""
