"""Model comparison by cross-validation: in which ways do users differ?"""
