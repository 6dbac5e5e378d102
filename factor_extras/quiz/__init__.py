"""--quiz. asking.py has a question's record and the loop; each other module has one script's questions."""
