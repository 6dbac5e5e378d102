"""Item response theory: estimating the Rasch, 2PL and 3PL models, and testing their fit."""
