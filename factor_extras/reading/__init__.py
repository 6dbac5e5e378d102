"""From a file to responses, comparisons or similarities, in steps that each return a record.

    1  loading.py, with csv_files.py or json_records.py  table.py's FileTable: a header, and columns of text
    2  roles.py; exports.py, wide.py, text_pairs.py      Roles: which column is the user, the item, …
    3  values.py, counts.py                              Meanings: which value is a yes, and which a no
    4  responses.py, comparisons.py, similarities.py     the records of data.py, each with an Account
    5  titles.py                                         the same, with the names that a report prints

layouts.py has what the reader knows of names and exports, and spellings.py of numbers and times.
Texts are measured already in step 1, by text_forms.py, with conversations.py, nested.py and measures.py;
answers.py then settles what each row compares.
Step 4 draws on names.py, repeats.py, second_files.py, feature_lists.py and account.py.
"""
