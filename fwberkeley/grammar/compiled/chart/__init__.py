"""A coarse-to-fine max-rule parser (Petrov and Klein 2007).

Two cycles split a substate into at most four. So a *symbol* here is a substate of the pass before, and its four
*lanes* are what it splits into. A binary rule over three symbols is then a 4 by 4 by 4 *tile*, for any grammar and any
pass, and one set of vector kernels serves them all. The lanes that survive a pass are the symbols of the next.
"""
