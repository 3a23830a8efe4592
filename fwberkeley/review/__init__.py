"""`fwberkeley review`: a page on which a person corrects trees, while the parser does the rest.

A *step* is one thing that the person does. What they have said of a tree are its *fixes*: locked brackets, forbidden
brackets and locked tags. A step edits the tree directly, and the parser then finds the best tree within its fixes.
"""
